import random
import zipfile
from io import BytesIO
from statistics import mean

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from benchmarks import pages as benchmark
from documents.base import DocumentText, UnreadableDocument
from documents.reader import MAX_BYTES, read_document
from tests.fakes.files import pdf, word
from tests.fakes.site import article


def zipped(name, content):
    saved = BytesIO()
    with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return saved.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_text_is_the_same_however_it_was_saved(encoding, line_end):
    text = "Café opens at 9.\n\nIt’s £5 – or 6 €."
    data = text.replace("\n", line_end).encode(encoding)
    assert read_document(data, name="C:\\notes\\Hours.TXT") == DocumentText("Hours", text)


@pytest.mark.parametrize(
    "text", ["<p>Logo</p>\n\n# Tea\n\n    a < b", '{"a": "<b>"}', "a,b\n1,2", "See %PDF-1.4"]
)
def test_markdown_and_data_are_kept_as_written(text):
    assert read_document(text.encode(), name="a.md").text == text


def test_html_gives_its_title_and_main_text():
    text = "Tea is a drink made from leaves. " * 10
    assert read_document(article(text, "Tea &amp; rice").encode()) == DocumentText("Tea & rice", text.strip())


@pytest.mark.parametrize(
    "markup", ["<p>Open daily.</p>", "Open daily.", '<?xml version="1.0"?><p>Open daily.</p>']
)
def test_a_fragment_of_html_is_read(markup):
    assert read_document(markup.encode(), name="a.html").text == "Open daily."


def test_marks_that_nobody_sees_are_dropped():
    assert read_document("\x1b[32mNet\xa030\x1b[0m \nda\0ys".encode()).text == "Net 30\ndays"


def test_accents_have_one_spelling():
    assert read_document("Cafe\u0301".encode()).text == "Caf\xe9"


def test_the_questions_of_a_folding_faq_are_kept():
    page = article("We are glad to help. " * 20 + "</p><h3><button>Do you ship?</button></h3><p>To Canada.")
    assert read_document(page.encode()).text.endswith("Do you ship?\nTo Canada.")


def test_a_page_served_for_readers_without_javascript_is_read():
    post = "Warm the pot before you add the leaves. " * 10
    page = f"<html><body><div id='app'></div><noscript><p>{post}</p></noscript>"
    assert read_document(page.encode()).text == post.strip()


def test_pdf_pages_are_read_in_order_whatever_the_name():
    data = pdf("Net 30 days\nNo re-\nfunds", "", "The end")
    assert read_document(data, name="terms.txt").text == "Net 30 days\nNo refunds\n\nThe end"


def test_word_headings_and_tables_keep_their_place():
    document = docx.Document()
    document.add_heading("Prices", 2)
    table = document.add_table(2, 2)
    table.cell(0, 0).merge(table.cell(0, 1)).text = "Drinks"
    table.cell(1, 0).text, table.cell(1, 1).text = "Tea", "£5"
    text = read_document(word("", "Ask us.", document=document)).text
    assert text == "## Prices\n\n| Drinks |\n| Tea | £5 |\n\nAsk us."


def test_word_is_read_with_changes_accepted_and_forms_filled():
    document = docx.Document()
    field = f"""<w:sdt {nsdecls("w")}><w:sdtContent><w:p><w:r><w:t xml:space="preserve">Net </w:t></w:r>
        <w:del><w:r><w:delText>60</w:delText></w:r></w:del><w:ins><w:r><w:t>30</w:t></w:r></w:ins>
        </w:p></w:sdtContent></w:sdt>"""
    document.element.body.insert(0, parse_xml(field))
    assert read_document(word(document=document)).text == "Net 30"


REFUSED = {
    "empty": lambda: b"",
    "no text in it": lambda: b" \r\n",
    "larger than 20 MB": lambda: b"a" * (MAX_BYTES + 1),
    "probably a scan": lambda: pdf(""),
    "PDF is locked": lambda: pdf("Secret", locked=True),
    "PDF is damaged": lambda: pdf("Net 30 days")[:40],
    "old Office file": lambda: b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(500),
    "RTF": lambda: b"{\\rtf1 Tea}",
    "an image": lambda: b"\x89PNG\r\n\x1a\n" + bytes(50),
    "not text": lambda: random.Random(1).randbytes(5000),
    "not a docx": lambda: zipped("xl/workbook.xml", "<a/>"),
    "Word file is damaged": lambda: word("Tea")[:2000],
    "Word file has no text": word,
    "unpacks to over 50 MB": lambda: zipped("word/document.xml", bytes(51 * 2**20)),
    "may need JavaScript": lambda: b"<html><body><noscript>Turn it on</noscript><script>a()</script></html>",
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_file_that_gives_nothing_says_why(cause):
    with pytest.raises(UnreadableDocument, match=cause):
        read_document(REFUSED[cause]())


@pytest.mark.shared_data
def test_main_text_of_real_pages_matches_the_gold_text(shared_data):
    pages = benchmark.load(shared_data / "pages")
    assert mean(benchmark.f1(benchmark.main_text(page), gold) for page, gold in pages) >= 0.95
