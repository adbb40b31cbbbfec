"""A reply in Word, in print, on the clipboard and as a file. Each keeps the doubts."""

from io import BytesIO
from zipfile import ZipFile

import docx
import pytest
from lxml import etree

from tests.conversations.test_long_documents import FEE, fetch, report
from tests.fakes.brave import page
from tests.fakes.model import search
from tests.projects.helpers import Project

HOSTILE = '<w:t>"&[x](https://evil.example) <img src=x>'
ANSWER = f"""# Harbour fees

{FEE[:-1]} [cite:1, p. 41]. **Tea costs $9** [cite:2][cite:1]. See [this](https://evil.example/).

3. Three
   - Inner
4. Four

| Item | Price |
|---|--:|
| Mooring | 450 euros [cite:1] |

```
a < b
```
"""
DOUBT = "Not supported. The figure $9 is not in the source"


@pytest.fixture
def project(admin):
    return Project(admin)


@pytest.fixture
def reply(project, model, brave, site):
    url = site.serve("/a", report({41: FEE}), "text/plain")
    brave.will([page("a.example/tea", HOSTILE, f"Tea costs $5 {HOSTILE}")])
    model.will(fetch(url, find="mooring"), search(), ANSWER)
    return project.ask(f"@researcher zzquestion {url}")


@pytest.fixture
def word(admin, reply):
    response = admin.request("GET", f"replies/{reply['id']}/export.docx")
    assert "harbour-fees.docx" in response.headers["Content-Disposition"]
    return response.content


def part(word, name):
    return etree.fromstring(ZipFile(BytesIO(word)).read(f"word/{name}.xml"))


def test_word_file_has_real_structure_and_no_question(word):
    document = docx.Document(BytesIO(word))

    styles = {each.text: each.style.name for each in document.paragraphs}
    assert (styles["Harbour fees"], styles["Inner"], styles["a < b"]) == (
        "Heading 1",
        "List Paragraph",
        "Code Block",
    )
    assert [[cell.text for cell in row.cells] for row in document.tables[0].rows] == [
        ["Item", "Price"],
        ["Mooring", "450 euros"],
    ]
    assert "3" in part(word, "numbering").xpath("//*[local-name()='start']/@*")
    assert not any(
        b"zzquestion" in ZipFile(BytesIO(word)).read(name) for name in ZipFile(BytesIO(word)).namelist()
    )


def test_citations_are_footnotes_with_title_address_page_and_date(word, reply):
    notes = ["".join(note.itertext()) for note in part(word, "footnotes")][2:]

    assert len(notes) == len(part(word, "document").xpath("//*[local-name()='footnoteReference']")) == 4
    assert f", {reply['sources'][0]['url']}, p. 41, read 20" in notes[0]
    assert reply["sources"][1]["title"] in notes[1]


def test_doubts_are_comments_and_the_appendix_has_quotations_and_hashes(admin, word, reply):
    document = docx.Document(BytesIO(word))
    text = "\n".join(each.text for each in document.paragraphs)

    assert [each.text[: len(DOUBT)] for each in document.comments] == [DOUBT]
    assert (
        f"“{FEE}”" in text
        and admin.ok("GET", f"snapshots/{reply['sources'][0]['snapshot']}/")["sha256"] in text
    )


def test_only_sources_are_links_in_word(word):
    links = b"".join(
        ZipFile(BytesIO(word)).read(name) for name in ZipFile(BytesIO(word)).namelist() if ".rels" in name
    )

    assert b"a.example/tea" in links and b"evil" not in links


def test_arabic_is_written_from_right_to_left(member, model):
    model.will(search(), "الشاي مشروب Tea [cite:1].")

    word = member.request("GET", f"replies/{member.ask()['id']}/export.docx").content

    first = docx.Document(BytesIO(word)).paragraphs[0]
    assert "<w:bidi/>" in first._p.xml and [run.font.rtl for run in first.runs[:2]] == [True, None]


def test_print_copy_export_and_save_keep_the_doubts_as_text(admin, project, reply):
    printed = admin.pages().get(f"/replies/{reply['id']}/print/").text
    copied = admin.page_of(reply).partition("data-copy-reply=")[2].partition(">")[0]
    exported = admin.request("GET", f"conversations/{project.conversation}/export/").text
    saved = admin.ok("POST", f"replies/{reply['id']}/save/", path="a.md")["content"]

    for form in (printed, copied, exported, saved):
        assert DOUBT in form and "<img" not in form.replace("\\<", "")
    assert "SHA-256" in printed and "zzquestion" not in printed
