"""Word, Excel, PowerPoint, OpenDocument, RTF and EPUB, through anydoc."""

import re

import anydoc

from core.text import one_line
from documents.base import DocumentText, UnreadableDocument, check_page_count
from documents.formats import office_source
from documents.formats.office_marks import SLIDE, apply_marks
from documents.formats.office_text import TextWriter

SIGNATURES = (b"PK\x03\x04", b"PK\x05\x06", b"\xd0\xcf\x11\xe0", b"{\\rtf")

_LOCKED = "The file is locked with a password or copy protection. Save a copy without it."
_OLD_FORMAT = (
    "In this old Office format, headers, footers and comments are not read, "
    "and raised text and struck cells are not marked."
)


def read(data: bytes) -> DocumentText:
    source = office_source.prepare(data)
    kind = anydoc.format_from_bytes(source.data)
    if kind is None or kind == "pdf":
        raise UnreadableDocument(_why_unknown(data))
    try:
        document = anydoc.to_document(source.data, kind)
        struck = anydoc.to_document(source.struck_copy, kind) if source.struck_copy else None
    except anydoc.EncryptedError:
        raise UnreadableDocument(_LOCKED) from None
    except anydoc.ResourceLimitError:
        raise UnreadableDocument("The file is too large or too complex once unpacked. Split it up.") from None
    except anydoc.ConvertError:
        raise UnreadableDocument(office_source.DAMAGED) from None

    writer = TextWriter(document, struck)
    text = writer.text()
    # anydoc names the sheets only where there are several.
    if source.first_sheet and text and not text.startswith("#"):
        text = f"## {source.first_sheet}\n\n{text}"
    for sheet, margins in source.sheet_margins.items():
        heading = f"\n## {one_line(sheet)}\n\n"
        text = f"\n{text}".replace(heading, heading + "".join(f"{line}\n\n" for line in margins), 1)[1:]
    text = apply_marks("\n\n".join([*source.margins, text]))
    before, *slides = re.split(f"(?:## )?{SLIDE}", text)
    check_page_count(len(slides))
    if before.strip() and slides:
        slides[0] = before + slides[0]
    pages = tuple(slides) or (before,)
    if not any(map(str.strip, pages)):
        raise UnreadableDocument(
            "The file has no text. If it holds pictures, run text recognition (OCR) on them."
        )

    unread = list(source.unread)
    if data.startswith(b"\xd0\xcf"):
        unread.append(_OLD_FORMAT)
    if count := writer.pictures:
        unread.append("1 picture was not read." if count == 1 else f"{count:,} pictures were not read.")
    # No title: the stored one is often a template's.
    return DocumentText("", pages, bool(slides), " ".join(unread))


def _why_unknown(data: bytes) -> str:
    if data.startswith(b"PK"):
        return "This is a zip archive, not a document that can be read. Unpack it, or save it as PDF."
    if "EncryptedPackage".encode("utf-16-le") in data:
        return _LOCKED
    if "__substg1.0_".encode("utf-16-le") in data:
        return "This is an Outlook message. Save it as PDF or text."
    return "This old Office file is damaged, or of a kind that cannot be read. Save it as .docx or PDF."
