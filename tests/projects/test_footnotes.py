from datetime import date

import pytest
from django.utils import timezone

from conversations.engine.footnotes import reply_with_footnotes
from conversations.engine.sources import Source
from documents.markdown import render
from projects.footnotes import NOT_A_SOURCE, link_footnotes
from tests.fakes.model import search
from tests.projects.helpers import read, write


def note(number, host):
    return f"[^{number}]: Title of {host}/tea, <https://{host}/tea>, retrieved {timezone.now():%Y-%m-%d}.\n"


@pytest.fixture
def approve(project, admin):
    return lambda: admin.ok("POST", f"approvals/{project.ask()['approvals'][0]}/approve/")


def test_citations_become_footnotes_that_survive_later_edits(project, model, brave, approve):
    model.will(search(), write("a.md", "Tea is old [cite:2]. Made up [cite:9].\n"), "Done.")
    approve()
    first = "Tea is old[^1]. Made up.\n"
    assert project.get("a.md")["content"] == f"{first}\n{note(1, 'b.example')}"

    project.put("a.md", "# Tea\n" + project.get("a.md")["content"])
    project.start_afresh()
    brave.will(["c.example/tea", "b.example/tea"])
    # The model's numbers now mean other pages, and it leaves the notes out.
    model.will(search(), read("a.md"), write("a.md", f"# Tea\n{first}It is hot [1][2].\n"), "Done.")
    approve()

    notes = note(1, "b.example") + note(2, "c.example")
    assert project.get("a.md")["content"] == f"# Tea\n{first}It is hot[^2][^1].\n\n{notes}"


@pytest.mark.parametrize("path", ["tea.md", "Tea v1.2"])
def test_saved_reply_has_footnotes_and_is_from_the_web(project, member, path):
    reply = project.ask("@researcher tea?")

    saved = member.ok("POST", f"replies/{reply['id']}/save/", path=path)

    assert saved["content"] == f"Tea is a drink[^1].\n\n{note(1, 'a.example')}" and saved["from_web"]
    assert member.request("POST", f"replies/{reply['id']}/save/", path=path).status_code == 409


def test_brackets_in_code_and_data_stay(project, model, approve):
    for path, text in {"a.json": "[1]", "a.md": "`rows[1]`\n\n```\n[2]\n```\n"}.items():
        model.will(search(), write(path, text), "Done.")
        approve()
        assert project.get(path)["content"] == text


def test_title_cannot_bring_markup_into_a_footnote():
    source = Source("https://a.example/", "a.example", "[Click](https://b.example) <b>")

    text = reply_with_footnotes("Tea [1]", source={1: source}.get, today=date(2026, 1, 2))

    assert "[Click](https://b.example) &lt;b&gt;" in render(text)


def test_page_links_markers_to_notes_and_only_real_addresses(project, admin, model, approve):
    model.will(search(), write("a.md", "Tea [1]. See https://made-up.example/x"), "Done.")
    approve()

    page = admin.pages().get(f"{project.page}file/a.md").text

    assert 'href="#note-1"' in page and 'id="note-1"' in page and "[^1]" not in page
    assert 'href="https://a.example/tea"' in page and 'href="https://made-up' not in page


@pytest.mark.parametrize(
    "text", ["`[^1]`\n\n[^1]: Note", "A[^1]\n\n```\n[^1]: Note\n```", "A[^2]\n\n[^1]: B"]
)
def test_marker_in_code_or_without_a_note_is_no_link(text):
    assert "<a " not in link_footnotes(render(text))


def test_b2_a_files_own_brackets_stay_when_their_line_is_reworded(project, model, approve):
    project.put("a.md", "Sales rose 12% [1].\n\n[1] Our own report.\n")
    reworded = "Sales grew by 12% [1].\n\n[1] Our own report.\n"
    model.will(
        [search(), read("a.md")], write("a.md", reworded + "See sys.argv[2], [1, 2] and [7].\n"), "Done."
    )
    approve()

    assert project.get("a.md")["content"] == reworded + "See sys.argv[2], [1, 2] and [7].\n"


@pytest.mark.parametrize("start", ["", "> ", "- "])
def test_b3_a_footnote_that_the_agent_wrote_is_marked_as_no_source(project, admin, model, start):
    own = f"{start}[^1]: Study, <https://made-up.example>, retrieved 2027-01-01."
    model.will(search(), write("a.md", f"Tea cures all[^1]. Tea is old [cite:1].\n\n{own}\n"), "Done.")
    approval = f"approvals/{project.ask()['approvals'][0]}/"

    assert f"[^1]: {NOT_A_SOURCE} Study" in admin.ok("GET", approval)["diff"]
    admin.ok("POST", f"{approval}approve/")
    page = admin.pages().get(f"{project.page}file/a.md").text
    assert NOT_A_SOURCE in page and "#note-1" not in page and 'href="#note-2"' in page


def test_b9_a_changed_word_is_one_line_of_a_crlf_file(project, admin, model):
    project.put("a.txt", "one\r\ntwo\r\nthree\r\n")
    model.will([search(), read("a.txt")], write("a.txt", "one\n2\nthree\n"), "Done.")
    approval = project.ask()["approvals"][0]

    assert admin.ok("GET", f"approvals/{approval}/")["diff"].endswith(" one\r\n-two\r\n+2\r\n three\r\n")
    assert "U+000D" not in admin.pages().get(f"/inbox/{approval}/").text
    admin.ok("POST", f"approvals/{approval}/approve/")
    assert project.get("a.txt")["content"] == "one\r\n2\r\nthree\r\n"
