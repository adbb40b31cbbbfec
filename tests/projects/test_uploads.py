import docx
import lxml.html
import pytest

from documents.base import DocumentText
from projects import uploads
from tests.fakes.files import pdf, word


@pytest.fixture
def reader_gives(monkeypatch):
    def give(*pages, **fields):
        async def read(*args, **options):
            return DocumentText("", pages, **fields)

        monkeypatch.setattr(uploads, "read_in_subprocess", read)

    return give


def shown(project, path):
    page = lxml.html.fromstring(project.owner.pages().get(f"{project.page}file/{path}").text)
    return page.find_class("prose")[0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_uploaded_text_is_kept_as_it_is(project, encoding):
    text = '<meta charset="latin-1">\r\n  Café 茶 \ufffd  \n\n'

    assert project.upload("a.md", text.encode(encoding), folder="notes/").status_code == 204
    assert project.contents() == {"notes/a.md": text}


@pytest.mark.parametrize(
    "name, text",
    [
        ("a.csv", 'Tea,Price\r\n"Green, loose",3\r\n'),
        ("a.py", "def tea():  \n\treturn 5*3*2\n"),
        ("a.json", '{"tea": "<b>"}'),
        ("README", "Cafe\u0301\xa0\n\n"),
        ("a.md", "<html>\n\n# Tea\n"),
    ],
)
def test_data_and_code_are_text_too(project, name, text):
    assert project.upload(name, text.encode()).status_code == 204
    assert project.contents() == {name: text}


@pytest.mark.parametrize("name", ["prices.csv", "prices.txt"])
def test_g13_windows_text_is_read_and_the_uploader_is_told_the_encoding(project, name):
    text = "Drink;Price\r\nCafé crème;3 €\r\n"

    answer = project.upload(name, text.encode("cp1252"))

    assert project.contents() == {name: text} and "cp1252" in answer.json()["warning"]


def test_uploader_is_told_of_a_broken_character(project):
    answer = project.upload("a.txt", "\ufeffTea\nCafé".encode() + b"\xff\n")

    assert "line 2 could not be read" in answer.json()["warning"]


@pytest.mark.parametrize(
    "name, data, words",
    [
        ("a.png", b"\x89PNG\r\n", "an image"),
        ("a.txt", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "an image"),
        ("a.bin", b"a\x00b", "not text"),
        ("a.md", b"", "empty"),
        ("a.pdf", pdf("Secret", locked=True), "locked"),
        ("a.txt", b"Tea. " * 300_000, "1 MB"),
        ("a.txt", b"Tea. " * 600_000, "1 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusal_gives_the_true_cause(project, name, data, words):
    refused = project.upload(name, data)

    assert refused.status_code == 400 and words in refused.text and project.contents() == {}


@pytest.mark.parametrize(
    "name, data",
    [
        ("a.docx", word("Tea is a drink.")),
        ("a.pdf", pdf("Tea is a drink.")),
        ("no-suffix", pdf("Tea is a drink.")),
        ("a.html", b"<html><body><p>Tea is a drink.</p></body></html>"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_uploaded_document_becomes_its_text(project, name, data):
    project.upload(name, data)

    assert project.get(f"{name}.md")["content"].removeprefix("[p. 1]\n") == "Tea is a drink.\n"


def test_g31_whatever_the_reader_can_read_is_accepted(project, reader_gives):
    reader_gives("Tea")

    project.upload("a.new", rb"{\markup Tea}")

    assert project.contents() == {"a.new.md": "Tea\n"}


def test_each_page_starts_with_its_number(project, reader_gives):
    reader_gives("One", "", "Three", has_pages=True)

    project.upload("a.pdf", pdf("Any"))

    assert project.contents() == {"a.pdf.md": "[p. 1]\nOne\n\n[p. 3]\nThree\n"}
    assert shown(project, "a.pdf.md").get_element_by_id("p-3").text == "[p. 3]"


def test_what_was_not_read_is_told_to_the_uploader_and_to_later_readers(project, member, reader_gives):
    reader_gives("Cover", "", has_pages=True, unread="Page 2 has no text.")

    assert project.upload("a.pdf", pdf("Any")).json() == {"warning": "Page 2 has no text."}
    assert "Page 2 has no text." in member.pages().get(f"{project.page}file/a.pdf.md").text
    assert project.get("a.pdf.md")["unread"] == "Page 2 has no text."


@pytest.mark.parametrize("line", ["Price is 5*3*2.", "__init__ and C:\\*", "<b>x</b> &amp;", "7) Fenders"])
def test_g37_a_documents_text_is_shown_as_written(project, line):
    project.upload("a.docx", word(line))

    assert shown(project, "a.docx.md").text_content() == line


def test_document_is_still_shown_as_written_after_an_edit_and_a_move(project, admin):
    project.upload("a.docx", word("Draft"))
    project.put("a.docx.md", "Price is 5*3*2.")
    admin.ok("POST", f"{project.api}move/", path="a.docx.md", to="b.md")

    assert shown(project, "b.md").text_content() == "Price is 5*3*2."


def test_documents_headings_tables_and_struck_text_are_formatted(project):
    document = docx.Document()
    document.add_heading("Fees", 2)
    for cell, text in zip(document.add_table(2, 2)._cells, ["Item", "Fee", "a | b", ""], strict=True):
        cell.text = text
    document.add_paragraph("Not ~~4~~ or ").add_run("5 [net]").font.strike = True

    project.upload("a.docx", word(document=document))

    page = shown(project, "a.docx.md")
    texts = [each.text for each in page.iter("h2", "th", "td", "s")]
    assert texts == ["Fees", "Item", "Fee", "a | b", None, "5 [net]"]


def test_same_upload_twice_is_one_version(project):
    data = word("Tea")

    assert [project.upload("a.docx", data).status_code for _ in range(2)] == [204, 204]
    assert project.get("a.docx.md")["version"] == 1
