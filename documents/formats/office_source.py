"""One pass over an office file before anydoc reads it, for what anydoc would lose.

Raised text, lowered text and the start of each slide are marked with Unicode noncharacters, which anydoc
passes through. Headers and footers are collected, and what stays unread is noted.
"""

import re
import zipfile
import zlib
from dataclasses import dataclass, field
from io import BytesIO
from xml.parsers import expat

from lxml import etree

from core.text import one_line
from documents.base import UnreadableDocument
from documents.formats import notation

MAX_XML_MEGABYTES = 200
MAX_PARTS = 20_000
DAMAGED = "The file is damaged or incomplete. Save or download it again."
RAISED, LOWERED, END, SLIDE = "\ufdd0", "\ufdd1", "\ufdd2", "\ufdd3"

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
    (r"xl/charts/", rb"chartSpace", "Charts were not read."),
    (r"xl/drawings/", rb"<xdr:(?:pic|txBody)>", "Pictures and text boxes were not read."),
    (r"(word|xl|ppt)/comments", rb"<(?:\w+:)?(?:comment|cm) ", "Comments were not read."),
    (r"content\.xml", rb"<office:annotation[ >]", "Comments were not read."),
    (r"word/document", rb"<w:altChunk ", "An embedded document was not read."),
]
_RTF_SCRIPT = re.compile(
    rb"(?<!\\)\\(super|sub)\b(?:\\(?!nosupersub|plain|u-?\d)[a-z]+-?\d*+|\s)*+"
    rb"((?:[^\\{}]|\\'\w\w|\\u-?\d+)+)"
)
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


def prepare(data: bytes) -> OfficeSource:
    if data.startswith(b"{"):
        return OfficeSource(_RTF_SCRIPT.sub(_mark_rtf, _RTF_MARGIN.sub(b"", data)))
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


def apply_marks(text: str) -> str:
    for mark, write in ((RAISED, notation.raised), (LOWERED, notation.lowered)):
        # An editor splits one exponent into several runs at will.
        pieces = re.split(f"((?:{mark}[^{RAISED}{LOWERED}{END}]*{END})+)", text)
        pieces[1::2] = [write(piece.replace(mark, "").replace(END, "")) for piece in pieces[1::2]]
        text = "".join(pieces)
    return re.sub(f"[{RAISED}{LOWERED}{END}]", "", text)


def _mark_rtf(match: re.Match[bytes]) -> bytes:
    start, end = (b"{\\uc0\\u%d }" % ord(mark) for mark in (RAISED if match[1] == b"super" else LOWERED, END))
    return match[0].removesuffix(match[2]) + start + match[2] + end


def _prepare_zip(data: bytes) -> OfficeSource:
    source, copy = OfficeSource(b""), BytesIO()
    with zipfile.ZipFile(BytesIO(data)) as archive, zipfile.ZipFile(copy, "w") as target:
        parts = {part.filename: part for part in archive.infolist()}
        sizes = {name: part.file_size for name, part in parts.items() if not name.lower().endswith(_PICTURES)}
        _check_archive(list(parts.values()), sum(sizes.values()))
        for name in parts:
            with archive.open(name) as part:
                # A picture's bytes are never used, and the declared size bounds the others.
                content = part.read(sizes.get(name, 1))
            target.writestr(name, _prepare_part(name, content, source))
    source.data = copy.getvalue()
    return source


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


def _prepare_part(name: str, content: bytes, source: OfficeSource) -> bytes:
    for place, sign, note in _UNREAD:
        if re.match(place, name) and re.search(sign, content):
            source.unread[note] = None
    if name.endswith((".xhtml", ".html", ".htm")):
        for tag, mark in ((b"sup", RAISED), (b"sub", LOWERED)):
            content = re.sub(rb"<%b(?:\s[^<>]*)?>" % tag, rb"\g<0>&#%d;" % ord(mark), content)
        return re.sub(rb"</su[pb]>", rb"&#%d;\g<0>" % ord(END), content)
    if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
        expat.ParserCreate().Parse(content, True)  # anydoc would skip a damaged sheet in silence.
    if not _TEXT_PARTS.fullmatch(name):
        return content

    root = etree.fromstring(content, etree.XMLParser(resolve_entities=False))
    _mark_ooxml_runs(root, source)
    _mark_opendocument_spans(root)
    _collect_margins(root, source)
    for shapes in root.iterfind("{*}cSld/{*}spTree") if name.startswith("ppt/slides/") else ():
        shapes.insert(0, etree.fromstring(_PPTX_SLIDE_MARK))
    for slide in root.iterfind("{*}body/{*}presentation/{*}page"):
        slide.insert(0, etree.fromstring(_ODP_SLIDE_MARK))
    for sheet in [*root.iterfind("{*}sheets/{*}sheet"), *root.iterfind("{*}body/{*}spreadsheet/{*}table")]:
        if not source.first_sheet and sheet.get("state", "visible") == "visible":
            source.first_sheet = _attribute(sheet, "name")
    return etree.tostring(root, encoding="utf-8")


def _mark_ooxml_runs(root: etree._Element, source: OfficeSource) -> None:
    for look in root.findall(".//{*}r/{*}rPr"):
        # Word and Excel name the position. PowerPoint gives an offset.
        position, offset = _attribute(look.find("{*}vertAlign"), "val"), look.get("baseline", "0")
        hidden = look.find("{*}vanish")
        for text in look.itersiblings("{*}t"):
            if hidden is not None and _attribute(hidden, "val") not in ("0", "false", "off"):
                text.text = ""
                source.unread["Hidden text was not read."] = None
            elif position == "subscript" or offset.startswith("-"):
                _wrap(text, LOWERED)
            elif position == "superscript" or offset.strip("0%"):
                _wrap(text, RAISED)


def _mark_opendocument_spans(root: etree._Element) -> None:
    marks = {}
    for look in root.iterfind("{*}automatic-styles/{*}style/{*}text-properties"):
        position = _attribute(look, "text-position")
        if position and not position.startswith("0"):
            marks[_attribute(look.getparent(), "name")] = (
                LOWERED if position.startswith(("sub", "-")) else RAISED
            )
    for span in root.iter("{*}span"):
        if mark := marks.get(_attribute(span, "style-name")):
            _wrap(span, mark)


def _collect_margins(root: etree._Element, source: OfficeSource) -> None:
    for margin in root.iter(*_MARGINS):
        etree.strip_elements(margin, *_NOT_MARGIN_TEXT, with_tail=False)
        for gap in margin.iter("{*}tab", "{*}ptab", "{*}br", "{*}s", "{*}line-break"):
            gap.text = " "
        for paragraph in margin.iter("{*}p"):
            text = one_line("".join(paragraph.itertext()))
            if not _PAGE_NUMBER.fullmatch(text):
                source.margins[text] = None


def _wrap(element: etree._Element, mark: str) -> None:
    if element.text:
        element.text = mark + element.text + END


def _attribute(element: etree._Element | None, name: str) -> str:
    """Whatever its namespace."""
    attributes = () if element is None else element.items()
    return next((value for key, value in attributes if key.rpartition("}")[2] == name), "")
