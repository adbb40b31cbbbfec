"""The text of a PDF, page by page."""

import re
import threading
from contextlib import closing

import pypdfium2
from pypdfium2 import raw

from core.text import number_ranges
from documents.base import DocumentText, UnreadableDocument, check_page_count
from documents.formats.pdf_forms import filled_in
from documents.formats.pdf_text import page_text

# A scan often has a typed page number or stamp.
MAX_STAMP_CHARACTERS = 100

# PDFium is not thread-safe, even across documents.
_PDFIUM_LOCK = threading.Lock()
# What programs write when the author gave no title.
_DEFAULT_TITLE = re.compile(
    r"\W*(untitled|unknown|document|powerpoint presentation|microsoft word - .*)[\W\d]*", re.I
)


def read(data: bytes) -> DocumentText:
    try:
        with _PDFIUM_LOCK, closing(pypdfium2.PdfDocument(data)) as pdf:
            check_page_count(len(pdf))
            pdf.init_forms()
            title = _title(pdf)
            texts, pictured = zip(*map(_read_page, pdf), strict=True)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise UnreadableDocument("The PDF is locked with a password. Save a copy without one.") from None
        raise UnreadableDocument("The PDF is damaged or incomplete. Save or download it again.") from None
    if not any(texts):
        raise UnreadableDocument(
            "The PDF has no text: it is probably a scan. Run text recognition (OCR) on it."
        )
    numbers = [number for number, is_picture in enumerate(pictured, 1) if is_picture]
    unread = [
        _about(
            [n for n in numbers if not texts[n - 1]],
            "has no text; it may be a scan",
            "have no text; they may be scans",
        ),
        _about(
            [n for n in numbers if texts[n - 1]],
            "is mostly a picture, which was not read",
            "are mostly pictures, which were not read",
        ),
    ]
    return DocumentText(title, texts, has_pages=True, unread=" ".join(filter(None, unread)))


def _about(pages: list[int], one: str, several: str) -> str:
    if len(pages) > 1:
        return f"Pages {number_ranges(pages)} {several}."
    return f"Page {pages[0]} {one}." if pages else ""


def _title(pdf: pypdfium2.PdfDocument) -> str:
    try:
        title = pdf.get_metadata_value("Title")
    except UnicodeDecodeError:
        return ""
    return "" if _DEFAULT_TITLE.fullmatch(title) else title


def _read_page(page: pypdfium2.PdfPage) -> tuple[str, bool]:
    """The text, and whether the page shows a picture instead. A blank page does not."""
    with closing(page):
        characters = page.get_textpage()
        text = "\n".join([page_text(characters), *filled_in(page, characters)]).strip()
        if not text:
            return "", raw.FPDFPage_CountObjects(page) > 0
        return text, len(text) <= MAX_STAMP_CHARACTERS and _is_mostly_picture(page)


def _is_mostly_picture(page: pypdfium2.PdfPage) -> bool:
    boxes = (image.get_bounds() for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
    area = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return area > page.get_width() * page.get_height() / 2
