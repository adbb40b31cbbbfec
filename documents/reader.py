"""Extracts a file's text. The format is detected from content: names and content types are often wrong."""

import re
from collections.abc import Hashable
from dataclasses import replace
from pathlib import PureWindowsPath
from urllib.parse import unquote, urlsplit

from core.text import one_line, shorten
from documents import workers
from documents.base import MAX_BYTES, MAX_MEGABYTES, DocumentText, UnreadableDocument, check_page_count
from documents.formats.notation import tidy

MAX_TITLE = 200
MAX_CHARACTERS = MAX_BYTES

_HTML_SUFFIXES = (".html", ".htm", ".xhtml")
_HTML_TYPES = ("text/html", "application/xhtml+xml")
_TABLE_SUFFIXES = (".csv", ".tsv", ".tab")
_TABLE_TYPES = ("text/csv", "application/csv", "text/tab-separated-values")
_HTML_START = re.compile(
    r"\s*(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)*+<(?:!doctype html|html|head)\b", re.I | re.S
)
_PDF_START = re.compile(rb"^\W{0,8}%PDF-\d", re.M)
_UNSUPPORTED_FORMATS = {
    rb"\x1f\x8b|7z\xbc\xaf|Rar!\x1a|\xfd7zXZ|BZh\d1AY": "This is a compressed archive. Unpack it first.",
    rb"(?s)MIME-Version:.{0,500}multipart/related": "This is a web archive (.mht). Save it as HTML or PDF.",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF[\s\S]{4}WEBP|\0{3}[\s\S]ftyp(?:hei|avif|mif1)"
    rb"|(?:<\?xml[^>]*>\s*)?<svg\b": "This is an image. Run text recognition (OCR) on it and use the result.",
    rb"ID3[\x02-\x04]|OggS\0|fLaC|RIFF[\s\S]{4}(?:WAVE|AVI )|\0{3}[\s\S]ftyp|\x1aE\xdf\xa3": "This is sound "
    "or video. Use a transcript of it.",
}
# Control characters that text hardly ever has. Tabs, page breaks and ANSI escapes are not counted.
_BINARY = re.compile("[\x00-\x06\x0e-\x19\x1c-\x1f]")
_ANSI_COLOUR = re.compile(r"\x1b\[[\d;]*m")


def read_document(data: bytes, *, name: str = "", content_type: str = "", url: str = "") -> DocumentText:
    """An upload has a `name`, which is its title. A download has a `url`, and may raise PageMoved.

    A server calls `read_in_subprocess` instead.
    """
    _check_size(data)
    path = PureWindowsPath(name or unquote(urlsplit(url).path))  # It handles both / and \.
    document = _read(data, path.suffix.lower(), content_type.lower(), url)
    pages = tuple(map(tidy, document.pages))
    if not any(pages):
        raise UnreadableDocument("The file has no text in it. Check that it is the right one.")
    if sum(map(len, pages)) > MAX_CHARACTERS:
        raise UnreadableDocument(
            f"The file has over {MAX_CHARACTERS:,} characters. Split it into smaller files."
        )
    unread = document.unread
    if any("\ufffd" in page for page in pages):
        unread = f"{unread} Some characters could not be read.".lstrip()
    title = one_line(path.stem if name else document.title) or one_line(path.name)
    return replace(document, title=shorten(title, MAX_TITLE), pages=pages, unread=unread)


async def read_in_subprocess(
    data: bytes,
    *,
    name: str = "",
    content_type: str = "",
    url: str = "",
    seconds: float = 60,
    owner: Hashable = None,
) -> DocumentText:
    """`read_document` in another process, which is killed if it works for longer than `seconds`.

    Owners (organizations) take turns, and none can hold every process.
    """
    _check_size(data)
    hints = {"name": name, "content_type": content_type, "url": url}
    return await workers.read(workers.ReadJob(owner, data, hints, seconds))


def _check_size(data: bytes) -> None:
    if not data:
        raise UnreadableDocument("The file is empty. Check that it is the right one.")
    if len(data) > MAX_BYTES:
        raise UnreadableDocument(f"The file is larger than {MAX_MEGABYTES} MB. Split it into smaller files.")


def _read(data: bytes, suffix: str, content_type: str, url: str) -> DocumentText:
    # The parsers are large, and only a worker needs them.
    from w3lib.encoding import html_to_unicode

    from documents.formats import delimited, html, office, pdf

    if data.startswith(office.SIGNATURES):
        return office.read(data)
    for signature, reason in _UNSUPPORTED_FORMATS.items():
        if re.match(signature, data):
            raise UnreadableDocument(reason)
    if _PDF_START.search(data[:1024]):
        return pdf.read(data)

    _, text = html_to_unicode(content_type, data)
    if len(_BINARY.findall(text[:10_000])) > max(2, len(text[:10_000]) / 100):
        raise UnreadableDocument(
            "This is not text, a PDF or an office document. Save it as one of those, and text as UTF-8."
        )
    text = _ANSI_COLOUR.sub("", text)
    is_html = _HTML_START.match(text[:10_000])
    if is_html or content_type.startswith(_HTML_TYPES) or (suffix in _HTML_SUFFIXES and not url):
        return html.read(text, url)
    if suffix in _TABLE_SUFFIXES or content_type.startswith(_TABLE_TYPES):
        return DocumentText("", (delimited.as_table(text),))
    pages = text.rstrip().split("\f")
    check_page_count(len(pages))
    return DocumentText("", tuple(pages), has_pages=len(pages) > 1)
