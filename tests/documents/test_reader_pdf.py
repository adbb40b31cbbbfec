import pytest

from documents.index import DocumentIndex
from documents.reader import read_document
from tests.fakes.files import drawn_pdf, pdf


def placed(*words):
    return " ".join(f"BT /F {size} Tf {x} {y} Td ({text}) Tj ET" for text, x, y, size in words)


def test_pages_keep_their_numbers_whatever_the_name():
    document = read_document(pdf("Net 30 days\nNo re-\nfunds", "", "The end"), name="terms.txt")
    assert (document.pages, document.has_pages) == (("Net 30 days\nNo re-funds", "", "The end"), True)
    assert document.unread == "Page 2 has no text; it may be a scan."


def test_g11_a_scan_with_a_typed_stamp_is_named_and_a_blank_page_is_not():
    scan = "q 612 0 0 792 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID a EI Q " + placed(("Page 3", 72, 20, 9))
    document = read_document(drawn_pdf(placed(("Cover", 72, 720, 12)), "", scan))
    assert document.unread == "Page 3 is mostly a picture, which was not read."


def test_g10_form_fields_are_read_with_their_labels():
    fields = [
        "/FT/Tx/T(f1_01)/V(Sea Otter)/Rect[150 715 300 735]",
        "/FT/Tx/T(f1_02)/TU(Length)/V(12 m)/Rect[150 615 300 635]",
        "/FT/Tx/T(Empty)/Rect[150 515 300 535]",
        "/FT/Btn/T(Insured)/V/Yes/AS/Yes/AP<</N<</Yes 5 0 R>>>>/Rect[150 415 160 425]",
        "/FT/Btn/T(Pets)/V/Off/AS/Off/AP<</N<</Yes 5 0 R>>>>/Rect[150 315 160 325]",
    ]
    text = read_document(pdf("Vessel:", fields=fields)).text
    assert text == "Vessel:\nVessel: Sea Otter\nLength: 12 m\n[x] Insured\n[ ] Pets"


def test_g12_letters_that_share_a_glyph_keep_their_order():
    letters = ["ك", "ا", "ر", "ت", "ش", "لا", "ا", " ", "م", "و", "س", "ر"]
    codes = "abcdefg hijk"
    pairs = zip(codes, letters, strict=True)
    to_unicode = " ".join(f"<{ord(code):x}> <{letter.encode('utf-16-be').hex()}>" for code, letter in pairs)
    assert read_document(pdf(codes, to_unicode=to_unicode)).text == "رسوم الاشتراك"


@pytest.mark.parametrize("exponent", ["6", "-3"])
def test_g1_an_exponent_is_not_joined_to_its_number(exponent):
    content = (
        f"BT /F 12 Tf 72 720 Td (Holds 10) Tj /F 8 Tf 4 Ts ({exponent}) Tj /F 12 Tf 0 Ts ( litres) Tj ET"
    )
    assert read_document(drawn_pdf(content)).text.split() == ["Holds", f"10^{exponent}", "litres"]


@pytest.mark.parametrize(
    ("x", "expected"),
    [
        (305, "| Boat | Owed | Paid |\n|---|---|---|\n| Sea Otter | 450 | |\n| Tern | | 450 |"),
        (255, "Boat Owed Paid\nSea Otter 450\nTern 450"),
    ],
    ids=["under a heading", "in doubt"],
)
def test_g32_a_figure_keeps_its_column_where_that_is_certain(x, expected):
    heading = [("Boat", 72, 720, 12), ("Owed", 200, 720, 12), ("Paid", 300, 720, 12)]
    rows = [("Sea Otter", 72, 700, 12), ("450", 210, 700, 12), ("Tern", 72, 680, 12), ("450", x, 680, 12)]
    assert read_document(drawn_pdf(placed(*heading, *rows))).text == expected


def test_a_hyphen_at_the_end_of_a_line_is_kept_and_the_joined_word_is_found():
    document = read_document(pdf("Staff re-\nsign part AB-\n1200 by regu-\nlation"))
    assert document.text == "Staff re-sign part AB-1200 by regu-lation"
    assert DocumentIndex.of(document).matches("regulations")


@pytest.mark.parametrize(
    ("before", "small", "rise", "after", "expected"),
    [
        ("5.2%", "1", 4, "", "5.2%^1"),
        ("2", "n", 4, ",", "2^n,"),
        ("40m", "2", 4, "/day", "40m^2/day"),
        ("101", "2", -2, ".", "101₂."),
        ("", "1", 4, "5", "^1 5"),
        ("1", "st", 4, "", "1st"),
        ("10", "6", 0, "", "106"),
    ],
)
def test_shifted_text_is_marked_anywhere_in_a_word_with_a_digit(before, small, rise, after, expected):
    content = (
        f"BT /F 12 Tf 72 720 Td (Is {before}) Tj /F 8 Tf {rise} Ts ({small}) Tj /F 12 Tf 0 Ts ({after}) Tj ET"
    )
    assert read_document(drawn_pdf(content)).text == f"Is {expected}"


def test_text_that_runs_up_the_page_is_not_raised():
    assert read_document(drawn_pdf("BT /F 12 Tf 0 1 -1 0 72 72 Tm (W1.5mil) Tj ET")).text == "W1.5mil"
