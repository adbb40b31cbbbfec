"""One pass over an office file before anydoc reads it, for what anydoc would lose.

Formatting and the start of each slide are marked. Headers and footers are collected, and what stays unread
is noted.
"""

import re
import zipfile
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from io import BytesIO
from xml.parsers import expat

from lxml import etree

from core.text import one_line
from documents.base import UnreadableDocument
from documents.formats import office_styles
from documents.formats.css import StyleSheet
from documents.formats.office_marks import SLIDE, attribute, parse
from documents.formats.office_sheets import Workbook, margins_of

MAX_XML_MEGABYTES = 200
MAX_PARTS = 20_000
DAMAGED = "The file is damaged or incomplete. Save or download it again."

_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".bmp", ".tif", ".tiff", ".emf", ".wmf", ".mp4", ".mov")
_TEXT_PARTS = re.compile(
    r"word/(document|footnotes|endnotes|header|footer)\d*\.xml|ppt/(slides|notesSlides)/[^/]+\.xml"
    r"|xl/(sharedStrings|workbook)\.xml|(content|styles)\.xml"
)
# What anydoc leaves out: the parts to look in, the sign of it, and the note.
_UNREAD = [
    (r"xl/workbook\.xml", rb'state="(?:hidden|veryHidden)"', "Hidden sheets were not read."),
    (r"xl/worksheets/", rb' hidden="(?:1|true)"', "Hidden rows or columns were not read."),
    (r"xl/worksheets/", rb"</f>(?:<v ?/>|<v></v>)?</c>", "Formulas with no saved result were not read."),
    (r"xl/styles", rb"<dxf><font>(?:<[^<>]*/>)*?<strike/>", "Cells struck out by a rule are not marked."),
    (r"xl/charts/", rb"chartSpace", "Charts were not read."),
    (r"xl/drawings/", rb"<xdr:(?:pic|txBody)>", "Pictures and text boxes were not read."),
    (r"(word|xl|ppt)/comments", rb"<(?:\w+:)?(?:comment|cm) ", "Comments were not read."),
    (r"content\.xml", rb"<office:annotation[ >]", "Comments were not read."),
    (r"word/document", rb"<w:altChunk ", "An embedded document was not read."),
]
_RTF_MARGIN = re.compile(rb"(?<=\{)\\(?:header|footer)[lrf]?\b ?")
_PAGE_NUMBER = re.compile(r"\W*+(?:page ?)?\d{0,3}(?: ?(?:of|/) ?\d{0,3})?\W*", re.I)
_MARGINS = ("{*}hdr", "{*}ftr", "{*}header", "{*}footer", "{*}header-first", "{*}footer-first")
# Field codes, deletions, a text box's copy for older versions of Word, and its position.
_NOT_MARGIN_TEXT = ("{*}instrText", "{*}del", "{*}Fallback", "{*}positionH", "{*}positionV")
_PPTX_SLIDE_MARK = f"""<sp xmlns="http://schemas.openxmlformats.org/presentationml/2006/main"><txBody>
<p xmlns="http://schemas.openxmlformats.org/drawingml/2006/main"><r><t>{SLIDE}</t></r></p></txBody></sp>"""
# It is a title, because anydoc moves a slide's titles to the front.
_ODP_SLIDE_MARK = f"""<frame xmlns="urn:oasis:names:tc:opendocument:xmlns:drawing:1.0"
xmlns:p="urn:oasis:names:tc:opendocument:xmlns:presentation:1.0" p:class="title"><text-box>
<p xmlns="urn:oasis:names:tc:opendocument:xmlns:text:1.0">{SLIDE}</p></text-box></frame>"""


@dataclass(slots=True)
class OfficeSource:
    data: bytes
    # Dictionaries keep the order and drop repeats.
    margins: dict[str, None] = field(default_factory=dict)
    unread: dict[str, None] = field(default_factory=dict)
    first_sheet: str = ""
    sheet_margins: dict[str, list[str]] = field(default_factory=dict)
    # The workbook with a mark in place of each struck cell, if it has any.
    struck_copy: bytes = b""


def prepare(data: bytes) -> OfficeSource:
    if data.startswith(b"{"):
        return OfficeSource(office_styles.mark_rtf(_RTF_MARGIN.sub(b"", data)))
    if not data.startswith(b"PK"):
        return OfficeSource(data)
    try:
        return _prepare_zip(data)
    except etree.XMLSyntaxError as error:
        # lxml reports a failed allocation as a syntax error.
        if error.code == etree.ErrorTypes.ERR_NO_MEMORY:
            raise MemoryError from None
        raise UnreadableDocument(DAMAGED) from None
    except (zipfile.BadZipFile, zlib.error, expat.ExpatError, EOFError, ValueError, NotImplementedError):
        raise UnreadableDocument(DAMAGED) from None


def _prepare_zip(data: bytes) -> OfficeSource:
    source, parts = OfficeSource(b""), _unzipped(data)

    def part(name: str) -> etree._Element:
        return parse(parts.get(name) or b"<missing/>")

    styles = office_styles.styles_in(part("word/styles.xml"))
    styles |= office_styles.styles_in(part("styles.xml"), "{*}styles")
    css = StyleSheet("".join(parts[name].decode("latin-1") for name in parts if name.endswith(".css")))
    workbook, struck_sheets = Workbook(part), dict[str, bytes]()
    for name, content in parts.items():
        for place, sign, note in _UNREAD:
            if re.match(place, name) and re.search(sign, content):
                source.unread[note] = None
        if name.endswith((".xhtml", ".html", ".htm")):
            parts[name] = office_styles.mark_xhtml(content, css)
        elif sheet := re.fullmatch(r"xl/worksheets/([^/]+\.xml)", name):
            source.sheet_margins[workbook.sheet_names.get(sheet[1], "")] = _telling(margins_of(content))
            parts[name], copy = workbook.marked(content)
            struck_sheets |= {name: copy} if copy else {}
        elif _TEXT_PARTS.fullmatch(name):
            parts[name] = _prepare_text(name, parse(content), styles, source)
    source.data = _zipped(parts)
    source.struck_copy = _zipped(parts | struck_sheets) if struck_sheets else b""
    return source


def _unzipped(data: bytes) -> dict[str, bytes]:
    contents = {}
    with zipfile.ZipFile(BytesIO(data)) as archive:
        parts = {part.filename: part for part in archive.infolist()}
        sizes = {name: part.file_size for name, part in parts.items() if not name.lower().endswith(_PICTURES)}
        _check_archive(list(parts.values()), sum(sizes.values()))
        for name in parts:
            with archive.open(name) as part:
                # A picture's bytes are never used, and the declared size bounds the others.
                contents[name] = part.read(sizes.get(name, 1))
    return contents


def _zipped(parts: dict[str, bytes]) -> bytes:
    saved = BytesIO()
    with zipfile.ZipFile(saved, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return saved.getvalue()


def _check_archive(parts: list[zipfile.ZipInfo], size: int) -> None:
    if any(part.flag_bits & 1 for part in parts):
        raise UnreadableDocument("This is a zip archive that is locked with a password. Unpack it first.")
    if len(parts) > MAX_PARTS or size > MAX_XML_MEGABYTES * 2**20:
        raise UnreadableDocument(
            f"The file unpacks to over {MAX_XML_MEGABYTES} MB or {MAX_PARTS:,} parts. Split it up."
        )
    # Office files use no other methods, and zipfile cannot limit the output of the others.
    if any(part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for part in parts):
        raise UnreadableDocument("This is a zip archive. Unpack it first.")


def _prepare_text(
    name: str, root: etree._Element, styles: office_styles.Styles, source: OfficeSource
) -> bytes:
    if office_styles.mark_ooxml(root, styles):
        source.unread["Hidden text was not read."] = None
    office_styles.mark_opendocument(root, styles)
    _collect_margins(root, source)
    for shapes in root.iterfind("{*}cSld/{*}spTree") if name.startswith("ppt/slides/") else ():
        shapes.insert(0, etree.fromstring(_PPTX_SLIDE_MARK))
    for slide in root.iterfind("{*}body/{*}presentation/{*}page"):
        slide.insert(0, etree.fromstring(_ODP_SLIDE_MARK))
    for sheet in [*root.iterfind("{*}sheets/{*}sheet"), *root.iterfind("{*}body/{*}spreadsheet/{*}table")]:
        if not source.first_sheet and sheet.get("state", "visible") == "visible":
            source.first_sheet = attribute(sheet, "name")
    return etree.tostring(root, encoding="utf-8")


def _collect_margins(root: etree._Element, source: OfficeSource) -> None:
    for margin in root.iter(*_MARGINS):
        etree.strip_elements(margin, *_NOT_MARGIN_TEXT, with_tail=False)
        for gap in margin.iter("{*}tab", "{*}ptab", "{*}br", "{*}s", "{*}line-break"):
            gap.text = " "
        lines = ("".join(paragraph.itertext()) for paragraph in margin.iter("{*}p"))
        source.margins |= dict.fromkeys(_telling(lines))


def _telling(margins: Iterable[str]) -> list[str]:
    return [line for line in dict.fromkeys(map(one_line, margins)) if not _PAGE_NUMBER.fullmatch(line)]
