"""What was filled into a PDF's form or typed onto a page. Neither is part of the page's own text."""

import ctypes
from collections.abc import Callable, Iterator
from typing import Any

import pypdfium2
from pypdfium2 import raw

from core.text import one_line
from documents.formats import notation

_TICKED_FIELDS = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)


def filled_in(page: pypdfium2.PdfPage, characters: pypdfium2.PdfTextPage) -> Iterator[str]:
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        try:
            kind = raw.FPDFAnnot_GetSubtype(annotation)
            if raw.FPDFAnnot_GetFlags(annotation) & raw.FPDF_ANNOT_FLAG_HIDDEN:
                continue
            if kind == raw.FPDF_ANNOT_WIDGET and page.formenv:
                yield from _field(page.formenv, annotation, characters)
            elif kind in (raw.FPDF_ANNOT_FREETEXT, raw.FPDF_ANNOT_TEXT) and (
                note := _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
            ):
                yield f"[note: {note}]"
        finally:
            raw.FPDFPage_CloseAnnot(annotation)


def _field(form: Any, widget: Any, characters: pypdfium2.PdfTextPage) -> Iterator[str]:
    value = _string(raw.FPDFAnnot_GetFormFieldValue, form, widget)
    label = _string(raw.FPDFAnnot_GetFormFieldAlternateName, form, widget)
    name = _string(raw.FPDFAnnot_GetFormFieldName, form, widget)
    if raw.FPDFAnnot_GetFormFieldType(form, widget) in _TICKED_FIELDS:
        choice = _string(raw.FPDFAnnot_GetFormFieldExportValue, form, widget)
        box = notation.checkbox(bool(raw.FPDFAnnot_IsChecked(form, widget)))
        yield box + (label or name) + ("" if choice in ("", "Yes", "On", "1") else f": {choice}")
    elif value:
        # A field's name is often a code, so the words printed before it say more.
        rect = raw.FS_RECTF()
        raw.FPDFAnnot_GetRect(widget, rect)
        printed = one_line(characters.get_text_bounded(0, rect.bottom, rect.left, rect.top))
        yield f"{(label or printed or name).rstrip(': ')}: {value}"


def _string(getter: Callable[..., int], *arguments: object) -> str:
    size = getter(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size)
    getter(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return one_line(buffer.raw.decode("utf-16-le", "replace"))
