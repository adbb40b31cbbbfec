"""Small files of each format."""

import zipfile
from io import BytesIO

import docx
import pptx
import xlsxwriter


def pdf(*pages, locked=False, **parts):
    """A page for each text. An empty text gives a page with only a drawing, as in a scan."""
    lines = (" ".join(f"({line}) Tj T*" for line in text.splitlines()) for text in pages)
    contents = [f"BT /F 12 Tf 14 TL 72 720 Td {each} ET" if each else "72 72 200 200 re f" for each in lines]
    return drawn_pdf(*contents, locked=locked, **parts)


def drawn_pdf(*contents, locked=False, title="", fields=(), to_unicode=""):
    """A page for each content stream. `fields` are form fields' entries, and `to_unicode` is bfchar pairs."""
    kids = " ".join(f"{6 + len(fields) + 2 * number} 0 R" for number in range(len(contents)))
    widgets = " ".join(f"{6 + number} 0 R" for number in range(len(fields)))
    form = f"/AcroForm<</Fields[{widgets}]>>" if fields else ""
    objects = [
        f"<</Type/Catalog/Pages 2 0 R{form}>>",
        f"<</Type/Pages/Count {len(contents)}/Kids[{kids}]>>",
        f"<</Type/Font/Subtype/Type1/BaseFont/Helvetica{'/ToUnicode 5 0 R' if to_unicode else ''}>>",
        f"<</Title({title})>>",
        _stream(f"begincmap {to_unicode.count('<') // 2} beginbfchar {to_unicode} endbfchar endcmap"),
        *(f"<</Type/Annot/Subtype/Widget{field}>>" for field in fields),
    ]
    for content in contents:
        objects += [
            "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F 3 0 R>>>>"
            f"/Annots[{widgets}]/Contents {len(objects) + 2} 0 R>>",
            _stream(content),
        ]
    body, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    lock = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'ab' * 32}>/U<{'cd' * 32}>>>" if locked else ""
    trailer = (
        f"trailer\n<</Size {len(objects) + 1}/Root 1 0 R/Info 4 0 R{lock}>>\nstartxref\n{len(body)}\n%%EOF\n"
    )
    return (body + table + trailer).encode()


def _stream(content):
    return f"<</Length {len(content)}>>\nstream\n{content}\nendstream"


def zipped(parts):
    saved = BytesIO()
    with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return saved.getvalue()


def excel(rows, *, name="Sheet1", change=lambda book, sheet: None):
    saved = BytesIO()
    with xlsxwriter.Workbook(saved) as book:
        sheet = book.add_worksheet(name)
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
        change(book, sheet)
    return saved.getvalue()


def slides(*titles, change=lambda deck: None):
    deck = pptx.Presentation()
    for title in titles:
        deck.slides.add_slide(deck.slide_layouts[1]).shapes.title.text = title
    change(deck)
    saved = BytesIO()
    deck.save(saved)
    return saved.getvalue()


def opendocument(body, *, kind="text", styles="", header=""):
    spaces = {"office": "office", "text": "text", "style": "style", "table": "table", "draw": "drawing"}
    xmlns = " ".join(f'xmlns:{a}="urn:oasis:names:tc:opendocument:xmlns:{b}:1.0"' for a, b in spaces.items())
    return zipped(
        {
            "mimetype": f"application/vnd.oasis.opendocument.{kind}",
            "content.xml": f"<office:document-content {xmlns}><office:automatic-styles>{styles}"
            f"</office:automatic-styles><office:body><office:{kind}>{body}</office:{kind}></office:body>"
            "</office:document-content>",
            "styles.xml": f"<office:document-styles {xmlns}><office:master-styles><style:master-page>"
            f"<style:header><text:p>{header}</text:p></style:header></style:master-page>"
            "</office:master-styles></office:document-styles>",
        }
    )


def epub(body):
    return zipped(
        {
            "mimetype": "application/epub+zip",
            "META-INF/container.xml": '<container xmlns="urn:oasis:names:tc:opendocument:xmlns:container">'
            '<rootfiles><rootfile full-path="book.opf"/></rootfiles></container>',
            "book.opf": '<package xmlns="http://www.idpf.org/2007/opf"><manifest><item id="a" href="a.xhtml" '
            'media-type="application/xhtml+xml"/></manifest><spine><itemref idref="a"/></spine></package>',
            "a.xhtml": f'<html xmlns="http://www.w3.org/1999/xhtml"><body>{body}</body></html>',
        }
    )


def word(*paragraphs, document=None):
    document = document or docx.Document()
    for paragraph in paragraphs:
        document.add_paragraph(paragraph)
    saved = BytesIO()
    document.save(saved)
    return saved.getvalue()
