import datetime
import zipfile
from io import BytesIO

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from PIL import Image

from documents.reader import read_document
from tests.fakes.files import epub, excel, opendocument, slides, word, zipped

W = nsdecls("w")


def raised_in_word():
    document = docx.Document()
    paragraph = document.add_paragraph("10")
    for piece in "-6":
        paragraph.add_run(piece).font.superscript = True
    paragraph.add_run(" H")
    paragraph.add_run("2").font.subscript = True
    return word(document=document)


def shifted_in_word():
    document = docx.Document()
    paragraph = document.add_paragraph()
    for text, shift in (("10", 1), ("-6", 8), (" H", 0), ("2", -2)):
        paragraph.add_run(text)._r.get_or_add_rPr().append(parse_xml(f'<w:position {W} w:val="{shift}"/>'))
    return word(document=document)


def styled_in_word():
    document = docx.Document()
    up, power, down = (document.styles.add_style(name, 2) for name in ("Up", "Power", "Down"))
    up.font.superscript, power.base_style, down.font.subscript = True, up, True
    paragraph = document.add_paragraph("10")
    for text, style in (("-6", power), (" H", None), ("2", down)):
        paragraph.add_run(text, style)
    return word(document=document)


def with_part(data, name, content):
    with zipfile.ZipFile(BytesIO(data)) as archive:
        return zipped({each: archive.read(each) for each in archive.namelist()} | {name: content})


def raise_in_slides(deck):
    paragraph = deck.slides[0].shapes.title.text_frame.paragraphs[0]
    for text, offset in (("-6", "30000"), (" H", "0"), ("2", "-25000")):
        run = paragraph.add_run()
        run.text = text
        run.font._element.set("baseline", offset)


def raise_in_excel(book, sheet):
    up, down = (book.add_format({"font_script": script}) for script in (1, 2))
    sheet.write_rich_string("A1", "10", up, "-6", " H", down, "2")


RAISED = {
    "docx shifted": shifted_in_word,
    "docx styled": styled_in_word,
    "rtf shifted": lambda: rb"{\rtf1 {\up0 10}{{\*\updnprop8000}\up8\loch -6} H{\dn2 2}\par}",
    "epub styled": lambda: with_part(
        epub('<p>10<span class="a">-6</span> H<span style="vertical-align: sub">2</span></p>'),
        "a.css",
        ".a { font-size: 0.8em; position: relative; top: -0.33em; vertical-align: baseline }",
    ),
    "odt styled": lambda: with_part(
        opendocument('<text:p>10<text:span text:style-name="up">-6</text:span> H₂</text:p>'),
        "styles.xml",
        '<a><styles><style name="up"><text-properties text-position="super"/></style></styles></a>',
    ),
    "docx": raised_in_word,
    "pptx": lambda: slides("10", change=raise_in_slides),
    "xlsx": lambda: excel([], change=raise_in_excel),
    "rtf": lambda: rb"{\rtf1 10{\super\fs16 -6} H\sub 2\nosupersub\par}",
    "epub": lambda: epub("<p>10<sup>-6</sup> H<sub>2</sub></p>"),
    "odt": lambda: opendocument(
        '<text:p>10<text:span text:style-name="up">-6</text:span> H'
        '<text:span text:style-name="down">2</text:span></text:p>',
        styles="".join(
            f'<style:style style:name="{name}"><style:text-properties style:text-position="{position} 58%"/>'
            "</style:style>"
            for name, position in (("up", "super"), ("down", "-33%"))
        ),
    ),
}


@pytest.mark.parametrize("kind", RAISED)
def test_g1_raised_and_lowered_text_is_marked(kind):
    assert read_document(RAISED[kind]()).text.endswith("10^-6 H₂")


def test_g9_automatic_clause_numbers_are_written_out():
    document = docx.Document()
    numbering = document.part.numbering_part.element
    levels = "".join(
        f'<w:lvl w:ilvl="{level}"><w:start w:val="{start}"/><w:numFmt w:val="decimal"/>'
        f'<w:lvlText w:val="{label}"/></w:lvl>'
        for level, start, label in ((0, 7, "%1."), (1, 1, "%1.%2"))
    )
    numbering.insert(0, parse_xml(f'<w:abstractNum {W} w:abstractNumId="90">{levels}</w:abstractNum>'))
    numbering.append(parse_xml(f'<w:num {W} w:numId="90"><w:abstractNumId w:val="90"/></w:num>'))
    for level, text in ((0, "Mooring"), (1, "Tie up."), (1, "Fenders must be white.")):
        number = parse_xml(f'<w:numPr {W}><w:ilvl w:val="{level}"/><w:numId w:val="90"/></w:numPr>')
        document.add_paragraph(text)._p.get_or_add_pPr().append(number)
    text = read_document(word(document=document)).text
    assert text == "7. Mooring\n  7.1 Tie up.\n  7.2 Fenders must be white."


def test_g28_a_merged_cell_is_under_each_of_its_headings():
    document = docx.Document()
    document.add_heading("Prices", 2)
    table = document.add_table(3, 3)
    for cell, text in zip(
        table._cells, ["Quay", "May", "June", "North", "5*3*2", "", "", "1", "2"], strict=True
    ):
        cell.text = text
    table.cell(1, 1).merge(table.cell(1, 2))
    table.cell(1, 0).merge(table.cell(2, 0))
    assert read_document(word(document=document)).text == (
        "## Prices\n\n| Quay | May | June |\n|---|---|---|\n| North | 5*3*2 | 5*3*2 |\n| North | 1 | 2 |"
    )


def test_g29_a_header_is_kept_once_and_a_page_number_is_not():
    document = docx.Document()
    section = document.sections[0]
    for header in (section.header, section.first_page_header):
        header.paragraphs[0].text = "valid until\tJune 2031"
    section.footer.paragraphs[0].text = "Page 1 of 9"
    assert read_document(word("Tea", document=document)).text == "valid until June 2031\n\nTea"


@pytest.mark.parametrize(
    "data",
    [opendocument("<text:p>Tea</text:p>", header="Draft"), rb"{\rtf1{\header Draft\par}Tea}"],
    ids=["odt", "rtf"],
)
def test_g29_other_formats_keep_their_headers(data):
    assert read_document(data).text == "Draft\n\nTea"


def test_word_is_read_with_changes_accepted_and_forms_filled():
    document = docx.Document()
    field = f"""<w:sdt {W}><w:sdtContent><w:p><w:r><w:t xml:space="preserve">Net </w:t></w:r>
        <w:del><w:r><w:delText>60</w:delText></w:r></w:del><w:ins><w:r><w:t>30</w:t></w:r></w:ins>
        </w:p></w:sdtContent></w:sdt>"""
    document.element.body.insert(0, parse_xml(field))
    assert read_document(word(document=document)).text == "Net 30"


def test_word_marks_struck_text_and_names_what_it_leaves_out():
    document, image = docx.Document(), BytesIO()
    paragraph = document.add_paragraph("Now £5, ")
    paragraph.add_run("£9").font.strike = True
    paragraph.add_run("£1").font.hidden = True
    document.add_comment(paragraph.runs[0], "Too low?")
    Image.new("L", (1, 1)).save(image, "png")
    document.add_picture(image)._inline.docPr.set("descr", "A map")
    document.add_picture(image)
    read = read_document(word(document=document))
    assert read.text == "Now £5, [struck out: £9]\n\n[picture: A map]"
    assert read.unread == "Hidden text was not read. Comments were not read. 2 pictures were not read."


def test_a_sheet_has_its_name_its_title_and_its_values_as_shown():
    def change(book, sheet):
        sheet.write("A4", datetime.date(2031, 3, 9), book.add_format({"num_format": 14}))
        sheet.write("B4", 0.15, book.add_format({"num_format": "0%"}))

    document = read_document(excel([["Rises"], [], ["Day", "Rise"]], name="Fees", change=change))
    assert document.text == "## Fees\n\nRises\n| Day | Rise |\n|---|---|\n| 2031-03-09 | 15% |"
    assert (document.has_pages, document.unread) == (False, "")


@pytest.mark.parametrize(
    ("change", "note"),
    [
        (lambda book, sheet: book.add_worksheet().hide(), "Hidden sheets"),
        (lambda book, sheet: sheet.set_row(1, options={"hidden": True}), "Hidden rows or columns"),
        (lambda book, sheet: sheet.write_formula("B2", "=1+1", None, ""), "Formulas with no saved result"),
        (lambda book, sheet: sheet.write_comment("A1", "Why?"), "Comments"),
    ],
)
def test_a_workbook_names_what_it_leaves_out(change, note):
    assert read_document(excel([["a", "b"], [1, 2]], change=change)).unread == f"{note} were not read."


def test_each_slide_is_a_page_with_its_notes():
    def change(deck):
        deck.slides[0].placeholders[1].text = "Tea"
        deck.slides[0].notes_slide.notes_text_frame.text = "Smile."

    document = read_document(slides("One", "", "Three", change=change))
    assert (document.pages, document.has_pages) == (("## One\n\n- Tea\n\nSmile.", "", "## Three"), True)


def test_each_opendocument_slide_is_a_page():
    title = (
        '<draw:page><draw:frame xmlns:p="urn:oasis:names:tc:opendocument:xmlns:presentation:1.0" '
        'p:class="title"><draw:text-box><text:p>{}</text:p></draw:text-box></draw:frame></draw:page>'
    )
    data = opendocument(title.format("One") + "<draw:page/>" + title.format("Three"), kind="presentation")
    assert read_document(data).pages == ("## One", "", "## Three")


def test_an_opendocument_sheet_has_its_name():
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = "".join(
        f"<table:table-row>{cell.format(a)}{cell.format(b)}</table:table-row>" for a, b in ("ab", "12")
    )
    data = opendocument(f'<table:table table:name="Fees">{rows}</table:table>', kind="spreadsheet")
    assert read_document(data).text == "## Fees\n\n| a | b |\n|---|---|\n| 1 | 2 |"


def test_a_footnote_is_not_joined_to_the_figure_before_it():
    data = rb"{\rtf1 450{\super\chftn}{\footnote Before tax.}\par}"
    assert read_document(data).text == "450[note 1]\n\n[note 1] Before tax."


def test_a_line_that_is_shifted_as_a_whole_is_not_an_exponent():
    assert read_document(rb"{\rtf1{\up4 Total}\par}").text == "Total"


def test_struck_cells_are_marked_and_keep_their_format():
    def change(book, sheet):
        struck, bold = book.add_format({"font_strikeout": True}), book.add_format({"bold": True})
        sheet.write("A2", "Old", struck)
        sheet.write("B2", 0.15, book.add_format({"font_strikeout": True, "num_format": "0%"}))
        sheet.write_rich_string("A3", "Now ", struck, "9", " 5")
        sheet.write_rich_string("B3", "8", bold, " 4", struck)
        sheet.write_blank("C9", None, struck)
        book.add_worksheet("Next").write("C3", 7, struck)

    assert read_document(excel([["Plan", "Rise"]], change=change)).text.endswith(
        "| [struck out: Old] | [struck out: 15%] |\n| Now [struck out: 9] 5 | [struck out: 8] 4 |"
        "\n\n## Next\n\n[struck out: 7]"
    )


def test_cells_struck_by_a_rule_are_named():
    def change(book, sheet):
        sheet.conditional_format(
            "A1", {"type": "no_blanks", "format": book.add_format({"font_strikeout": 1})}
        )

    assert read_document(excel([["a"]], change=change)).unread == "Cells struck out by a rule are not marked."


def test_a_sheets_header_and_footer_are_under_its_name():
    def change(book, sheet):
        sheet.set_header('&C&"Arial,Bold"&12Valid until June 2031&RPage &P of &N')
        other = book.add_worksheet("Next")
        other.write("A1", "Milk")
        other.set_footer("&LR&&D &S9&S 5")

    assert read_document(excel([["Tea"]], name="Fees", change=change)).text == (
        "## Fees\n\nValid until June 2031\n\nTea\n\n## Next\n\nR&D [struck out: 9] 5\n\nMilk"
    )


def struck_in_opendocument():
    cell = '<table:table-cell {} office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    span = '<text:span text:style-name="{}">{}</text:span>'
    cells = cell.format('table:style-name="s"', 1) + cell.format("", "2 " + span.format("s", 9))
    cells += cell.format("", "3 " + span.format("plain", 4))
    return opendocument(
        '<table:table><table:table-column table:number-columns-repeated="2"/><table:table-column '
        f'table:default-cell-style-name="s"/><table:table-row>{cells}</table:table-row></table:table>',
        kind="spreadsheet",
        styles='<style:style style:name="s"><style:text-properties style:text-line-through-style="solid"/>'
        '</style:style><style:style style:name="plain">'
        '<style:text-properties style:text-line-through-type="none"/></style:style>',
    )


def test_struck_cells_are_marked_in_opendocument():
    text = read_document(struck_in_opendocument()).text
    assert "| [struck out: 1] | 2 [struck out: 9] | [struck out: 3] 4 |" in text


def test_struck_rows_and_cells_are_marked_in_a_book():
    struck = 'style="text-decoration: line-through"'
    rows = f"<tr><td {struck}>1</td><td>2</td></tr><tr {struck}><td>3</td><td>4</td></tr>"
    assert read_document(epub(f"<table>{rows}</table>")).text == (
        "| [struck out: 1] | 2 |\n|---|---|\n| [struck out: 3] | [struck out: 4] |"
    )
