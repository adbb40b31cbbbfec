"""The text of a PDF, with a blank line between its pages."""

import threading
from contextlib import closing

import pypdfium2
from pypdfium2.raw import FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY

from documents.base import DocumentText, UnreadableDocument

MAX_PAGES = 5000

# PDFium is not thread-safe, even across documents.
_PDFIUM_LOCK = threading.Lock()


def read(data: bytes) -> DocumentText:
    try:
        with _PDFIUM_LOCK, closing(pypdfium2.PdfDocument(data)) as pdf:
            if len(pdf) > MAX_PAGES:
                raise UnreadableDocument(
                    f"The PDF has {len(pdf):,} pages. Split it into parts of {MAX_PAGES:,}."
                )
            title = _title(pdf)
            text = "\n\n".join(filter(None, map(_page_text, pdf)))
    except pypdfium2.PdfiumError as error:
        if error.err_code in (FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY):
            raise UnreadableDocument("The PDF is locked with a password. Save a copy without one.") from None
        raise UnreadableDocument("The PDF is damaged or incomplete. Save or download it again.") from None
    if not text:
        raise UnreadableDocument(
            "The PDF has no text: it is probably a scan. Run text recognition (OCR) on it."
        )
    return DocumentText(title, (text,))


def _title(pdf: pypdfium2.PdfDocument) -> str:
    try:
        return pdf.get_metadata_value("Title")
    except UnicodeDecodeError:
        return ""


def _page_text(page: pypdfium2.PdfPage) -> str:
    with closing(page):
        # PDFium puts U+FFFE for the hyphen of a word that is broken at the end of a line.
        return page.get_textpage().get_text_range().replace("\ufffe", "").strip()
