import random
from statistics import mean

import pytest

from benchmarks import pages as benchmark
from documents.base import MAX_BYTES, MAX_PAGES, DocumentText, UnreadableDocument
from documents.index import DocumentIndex
from documents.reader import read_document
from tests.fakes.files import excel, pdf, word, zipped
from tests.fakes.site import article

OLD_OFFICE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(500)
FEES = "| Berth | Fee |\n|---|---|\n| Café quay | 1,50 |\n| North | |"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_text_is_the_same_however_it_was_saved(encoding, line_end):
    text = "Café opens at 9.\n\nIt’s £5 – or 6 €."
    data = text.replace("\n", line_end).encode(encoding)
    assert read_document(data, name="C:\\notes\\Hours.TXT") == DocumentText("Hours", (text,))


@pytest.mark.parametrize(
    "text", ["<p>Logo</p>\n\n# Tea\n\n    a < b", '{"a": "<b>"}', "a,b\n1,2", "See %PDF-1.4", "5*3*2"]
)
def test_markdown_and_data_are_kept_as_written(text):
    assert read_document(text.encode(), name="a.md").text == text


def test_html_gives_its_title_and_main_text():
    text = "Tea is a drink made from leaves. " * 10
    assert read_document(article(text, "Tea &amp; rice").encode()) == DocumentText(
        "Tea & rice", (text.strip(),)
    )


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


def test_form_feeds_part_a_text_into_pages():
    document = read_document(b"One\f\fThree\n\f")
    assert (document.pages, document.has_pages) == (("One", "", "Three"), True)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        'Berth,Fee\nCafé quay,"1,50"\nNorth,',
        "Berth;Fee\r\nCafé quay;1,50\r\n;\r\n\r\nNorth\r\n",
        "Berth\tFee\t\rCafé quay\t1,50\t\rNorth\t\t",
        'sep=|\nBerth|Fee\n"Café\nquay"|1,50\nNorth|',
    ],
)
def test_g13_a_csv_is_one_table_however_it_was_saved(text, encoding):
    assert read_document(text.encode(encoding), name="fees.CSV").text == FEES


def test_a_title_above_a_csvs_heading_is_not_the_heading():
    text = "Fees, 2031;\n\nBerth;Fee\nCafé quay;1,50\nNorth;"
    assert read_document(text.encode(), content_type="text/csv").text == f"Fees, 2031\n{FEES}"


def test_an_exports_details_are_not_the_heading():
    text = read_document(b"Account,123\n\nDay,Payee,In,Out\n1,Bo,,5", name="a.csv").text
    assert text.startswith("Account 123\n| Day | Payee | In | Out |\n|---|")


def test_a_csv_with_an_unclosed_quotation_mark_is_kept_as_written():
    text = 'a,b\n"1,2\n3,4'
    assert read_document(text.encode(), name="a.csv").text == text


def test_characters_that_could_not_be_decoded_are_reported():
    document = read_document(b"Caf\xe9", content_type="text/plain; charset=utf-8")
    assert document.unread == "Some characters could not be read."


def test_g33_an_upload_goes_by_its_name_and_a_download_by_a_real_title():
    url = "https://a.example/harbour%20fees.pdf"
    assert read_document(pdf("Tea", title="Draft"), name="harbour-fees.pdf").title == "harbour-fees"
    assert read_document(pdf("Tea", title="Fees"), url=url).title == "Fees"
    assert read_document(pdf("Tea", title="untitled"), url=url).title == "harbour fees.pdf"


REFUSED = {
    "empty": lambda: b"",
    "no text in it": lambda: b" \r\n",
    "larger than 50 MB": lambda: b"a" * (MAX_BYTES + 1),
    "probably a scan": lambda: pdf(""),
    "PDF is locked": lambda: pdf("Secret", locked=True),
    "PDF is damaged": lambda: pdf("Net 30 days")[:40],
    "has 2,001 pages": lambda: pdf(*["Tea"] * (MAX_PAGES + 1)),
    "parts of 2,000": lambda: b"Tea\f" * (MAX_PAGES + 1),
    "old Office file": lambda: OLD_OFFICE,
    "locked with a password": lambda: OLD_OFFICE + "EncryptedPackage".encode("utf-16-le"),
    "compressed archive": lambda: b"\x1f\x8b\x08" + bytes(50),
    "sound or video": lambda: b"ID3\x04" + bytes(50),
    "an image": lambda: b"\x89PNG\r\n\x1a\n" + bytes(50),
    "not text": lambda: random.Random(1).randbytes(5000),
    "zip archive": lambda: zipped({"notes.txt": "Tea"}),
    "file is damaged": lambda: word("Tea")[:2000],
    "damaged or incomplete": lambda: zipped({"xl/worksheets/sheet1.xml": "<a>"}),
    "If it holds pictures": word,
    "file has no text": lambda: excel([]),
    "unpacks to over 200 MB": lambda: zipped({"word/document.xml": bytes(201 * 2**20)}),
    "may need JavaScript": lambda: b"<html><body><noscript>Turn it on</noscript><script>a()</script></html>",
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_file_that_gives_nothing_says_why(cause):
    with pytest.raises(UnreadableDocument, match=cause):
        read_document(REFUSED[cause]())


@pytest.mark.shared_data
def test_main_text_of_real_pages_matches_the_gold_text(shared_data):
    pages = benchmark.load(shared_data / "pages")
    assert mean(benchmark.f1(benchmark.main_text(page), gold) for page, gold in pages) >= 0.956


@pytest.mark.parametrize("text", ["Price\n4,50\n5,25", "Price\n\n£4,50\n£5,25", "Name\nDoe, Jo\nRoe, Al"])
def test_a_csv_of_one_column_is_not_split_at_its_commas(text):
    assert read_document(text.encode(), name="a.csv").text == text


@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_a_csvs_title_need_not_have_the_separator(gap):
    text = read_document(f"Fees{gap}Berth,Fee\nNorth,5".encode(), name="a.csv").text
    assert text == "Fees\n| Berth | Fee |\n|---|---|\n| North | 5 |"


@pytest.mark.parametrize(("columns", "padding"), [(80, 0), (120, 0), (120, 40), (900, 0)])
def test_a_row_of_a_wide_table_comes_with_the_name_of_each_of_its_columns(columns, padding):
    rows = [["Boat", *(f"Quarterly measure {n}" for n in range(columns))]]
    rows += [[f"B{row}", *(f"{'x' * padding}v{n}" for n in range(columns))] for row in range(20)]
    document = read_document("\n".join(map(",".join, rows)).encode(), name="a.csv")
    seen = 0
    for passage in DocumentIndex.of(document).passages:
        names, *lines = (line.strip("| ").split(" | ") for line in passage.with_table_heading.splitlines())
        for cells in (line for line in lines if "v" in line[-1]):
            assert cells[0].startswith("B")
            assert [name.split()[-1] for name in names[1:]] == [cell.split("v")[1] for cell in cells[1:]]
            seen += len(cells) - 1
    assert seen == 20 * columns


def test_a_row_that_is_longer_than_a_part_does_not_end_its_table():
    text = f"Boat,Note\nTern,{'It leaks. ' * 700}\nOtter,Sound"
    passages = DocumentIndex.of(read_document(text.encode(), name="a.csv")).passages
    assert {each.table_heading for each in passages[1:]} == {"| Boat | Note |"}
