"""A docx as Word shows it with changes accepted. Headings and tables are marked as in Markdown."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from io import BytesIO
from typing import Any

import docx
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import qn
from lxml import etree

from documents.base import DocumentText, UnreadableDocument

MAX_XML_MEGABYTES = 50
MAX_PARTS = 10_000

_PARAGRAPH, _TABLE, _ROW, _CELL, _TEXT = map(qn, ("w:p", "w:tbl", "w:tr", "w:tc", "w:t"))
# The character that each tag stands for. A paragraph inside a paragraph belongs to a text box.
_CHARS = {_PARAGRAPH: "\n", qn("w:br"): "\n", qn("w:cr"): "\n", qn("w:tab"): "\t", qn("w:noBreakHyphen"): "-"}
# A Fallback element duplicates a text box for older versions of Word.
_NOT_SHOWN = (qn("w:del"), qn("w:moveFrom"), qn("w:tabs"), "{*}Fallback")
_NOTES = (RELATIONSHIP_TYPE.FOOTNOTES, RELATIONSHIP_TYPE.ENDNOTES)
_PARSE_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    etree.LxmlError,
    EOFError,
    KeyError,
    ValueError,
    NotImplementedError,
)


def read(data: bytes) -> DocumentText:
    try:
        document = docx.Document(_unpacked(data))
        notes = [rel.target_part.blob for rel in document.part.rels.values() if rel.reltype in _NOTES]
        roots = [document.element, *map(parse_xml, notes)]
        prefixes = {style.style_id: _heading_prefix(style.name or "") for style in document.styles}
    except _PARSE_ERRORS as error:
        # lxml reports a failed allocation as a syntax error.
        if isinstance(error, etree.XMLSyntaxError) and error.code == etree.ErrorTypes.ERR_NO_MEMORY:
            raise MemoryError from None
        raise UnreadableDocument("The Word file is damaged or incomplete. Save it again as .docx.") from None
    for root in roots:
        etree.strip_elements(root, *_NOT_SHOWN)
    text = "\n\n".join(block for root in roots for block in _blocks(root, prefixes))
    if not text:
        raise UnreadableDocument(
            "The Word file has no text. If it holds pictures, run text recognition (OCR) on them."
        )
    # Not the stored title: that is often a template's, or python-docx's "Word Document".
    return DocumentText("", (text,))


def _unpacked(data: bytes) -> BytesIO:
    """A copy of bounded size, with its pictures emptied. python-docx would inflate each part whole."""
    copy = BytesIO()
    with zipfile.ZipFile(BytesIO(data)) as source, zipfile.ZipFile(copy, "w") as target:
        parts = {part.filename: part for part in source.infolist()}
        if not any(name.startswith("word/") for name in parts) or not all(map(_is_supported, parts.values())):
            raise UnreadableDocument(
                "This is a zip, a spreadsheet or slides, not a docx. Save it as PDF, docx or CSV."
            )
        sizes = {name: part.file_size for name, part in parts.items() if name.endswith((".xml", ".rels"))}
        if len(parts) > MAX_PARTS or sum(sizes.values()) > MAX_XML_MEGABYTES * 2**20:
            raise UnreadableDocument(
                f"The Word file unpacks to over {MAX_XML_MEGABYTES} MB or {MAX_PARTS:,} parts. Split it up."
            )
        for name in parts:
            with source.open(name) as part:
                target.writestr(name, part.read(sizes.get(name, 0)))
    return copy


def _is_supported(part: zipfile.ZipInfo) -> bool:
    # Word uses no other compression methods, and zipfile cannot limit the output size of the others.
    encrypted = part.flag_bits & 1
    return not encrypted and part.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


def _heading_prefix(style_name: str) -> str:
    if heading := re.fullmatch(r"title|heading (\d)", style_name, re.I):
        return "#" * int(heading[1] or 1) + " "
    return ""


def _blocks(parent: Any, prefixes: dict[str, str]) -> Iterator[str]:
    for block in _outermost(parent, _PARAGRAPH, _TABLE):
        if block.tag == _TABLE:
            if table := "\n".join(filter(None, map(_row_text, _outermost(block, _ROW)))):
                yield table
        elif text := _paragraph_text(block):
            yield prefixes.get(block.style, "") + text


def _row_text(row: Any) -> str:
    cells = [" ".join(" ".join(_blocks(cell, {})).split()) for cell in _outermost(row, _CELL)]
    return f"| {' | '.join(cells)} |" if any(cells) else ""


def _paragraph_text(paragraph: Any) -> str:
    # `paragraph.text` leaves out tracked insertions, form fields and text boxes.
    return "".join(_CHARS.get(node.tag) or node.text or "" for node in paragraph.iter(_TEXT, *_CHARS)).strip()


def _outermost(parent: Any, *tags: str) -> Iterator[Any]:
    """Looks through wrappers such as content controls."""
    for child in parent:
        if child.tag in tags:
            yield child
        else:
            yield from _outermost(child, *tags)
