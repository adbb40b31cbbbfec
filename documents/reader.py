"""Extracts a file's text. The format is detected from content: names and content types are often wrong."""

import re
import unicodedata
from collections.abc import Hashable
from pathlib import PureWindowsPath

from core.text import one_line, shorten, storable
from documents import workers
from documents.base import MAX_BYTES, MAX_MEGABYTES, DocumentText, UnreadableDocument

MAX_TITLE = 200
MAX_CHARACTERS = MAX_BYTES

_HTML_SUFFIXES = (".html", ".htm", ".xhtml")
_HTML_TYPES = ("text/html", "application/xhtml+xml")
_HTML_START = re.compile(
    r"\s*(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)*+<(?:!doctype html|html|head)\b", re.I | re.S
)
_PDF_START = re.compile(rb"^\W{0,8}%PDF-\d", re.M)
_UNSUPPORTED_FORMATS = {
    rb"\xd0\xcf\x11\xe0": "This is an old Office file, such as a .doc, or one locked with a password. "
    "Save it as .docx or PDF without a password.",
    rb"\{\\rtf": "This is an RTF file. Save it as .docx or PDF.",
    rb"(?s)MIME-Version:.{0,500}multipart/related": "This is a web archive (.mht). Save it as HTML or PDF.",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF[\s\S]{4}WEBP|\0{3}[\s\S]ftyp(?:hei|avif|mif1)"
    rb"|(?:<\?xml[^>]*>\s*)?<svg\b": "This is an image. Run text recognition (OCR) on it and use the result.",
}
# Control characters that text hardly ever has. Tabs, page breaks and ANSI escapes are not counted.
_BINARY = re.compile("[\x00-\x06\x0e-\x19\x1c-\x1f]")
_ANSI_COLOUR = re.compile(r"\x1b\[[\d;]*m")


def read_document(data: bytes, *, name: str = "", content_type: str = "") -> DocumentText:
    """The title is the document's own, or else its name. A server calls `read_in_subprocess` instead."""
    _check_size(data)
    path = PureWindowsPath(name)  # It handles both / and \.
    document = _read(data, path.suffix.lower(), content_type.lower())
    text = _tidy(document.text)
    if not text:
        raise UnreadableDocument("The file has no text in it. Check that it is the right one.")
    if len(text) > MAX_CHARACTERS:
        raise UnreadableDocument(
            f"The file has over {MAX_CHARACTERS:,} characters. Split it into smaller files."
        )
    return DocumentText(shorten(one_line(document.title) or one_line(path.stem), MAX_TITLE), (text,))


async def read_in_subprocess(
    data: bytes, *, name: str = "", content_type: str = "", seconds: float = 60, owner: Hashable = None
) -> DocumentText:
    """`read_document` in another process, which is killed if it works for longer than `seconds`.

    Owners (organizations) take turns, and none can hold every process.
    """
    _check_size(data)
    return await workers.read(
        workers.ReadJob(owner, data, {"name": name, "content_type": content_type}, seconds)
    )


def _tidy(text: str) -> str:
    lines = unicodedata.normalize("NFC", _ANSI_COLOUR.sub("", text)).replace("\xa0", " ").splitlines()
    return storable("\n".join(line.rstrip(" ") for line in lines)).strip()


def _check_size(data: bytes) -> None:
    if not data:
        raise UnreadableDocument("The file is empty. Check that it is the right one.")
    if len(data) > MAX_BYTES:
        raise UnreadableDocument(f"The file is larger than {MAX_MEGABYTES} MB. Split it into smaller files.")


def _read(data: bytes, suffix: str, content_type: str) -> DocumentText:
    # The parsers are large, and only a worker needs them.
    from w3lib.encoding import html_to_unicode

    from documents.formats import html, pdf, word

    if data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return word.read(data)
    for signature, reason in _UNSUPPORTED_FORMATS.items():
        if re.match(signature, data):
            raise UnreadableDocument(reason)
    if _PDF_START.search(data[:1024]):
        return pdf.read(data)

    _, text = html_to_unicode(content_type, data)
    if len(_BINARY.findall(text[:10_000])) > max(2, len(text[:10_000]) / 100):
        raise UnreadableDocument(
            "This is not text, HTML, PDF or docx. Save it as one of those, and text as UTF-8."
        )
    if suffix in _HTML_SUFFIXES or content_type.startswith(_HTML_TYPES) or _HTML_START.match(text[:10_000]):
        return html.read(text)
    return DocumentText("", (text,))
