"""A PDF page's text, corrected where the positions of its characters show that PDFium changed a fact."""

import ctypes
import re

import pypdfium2
from pypdfium2 import raw

from documents.formats import notation
from documents.formats.pdf_columns import with_gapped_tables

# PDFium may put a space or a line break where the baseline shifts.
_NUMBER = re.compile(r"\d[\d.,]*(?:\r\n)?[-−]?\d+")
_ARABIC_WORD = re.compile("[\u0621-\u064a]{2,}")


def page_text(characters: pypdfium2.PdfTextPage) -> str:
    text = characters.get_text_range()
    # Positions are looked up by index, which holds only while each character has one.
    if len(text) == characters.count_chars():
        text = _ARABIC_WORD.sub(lambda word: _with_ligatures_in_order(word, characters), text)
        text = with_gapped_tables(text, characters, lambda start, end: _mended(text, start, end, characters))
    # PDFium puts U+FFFE for the hyphen of a word that is broken at the end of a line.
    return text.replace("\ufffe", "")


def _mended(text: str, start: int, end: int, characters: pypdfium2.PdfTextPage) -> str:
    pieces = []
    for number in _NUMBER.finditer(text, start, end):
        pieces += [text[start : number.start()], _with_exponent(number, characters)]
        start = number.end()
    return "".join([*pieces, text[start:end]])


def _with_ligatures_in_order(word: re.Match[str], characters: pypdfium2.PdfTextPage) -> str:
    """PDFium reverses right-to-left text letter by letter, also the letters that share one glyph."""
    glyphs: dict[tuple[float, float], str] = {}
    for index, letter in enumerate(word[0], word.start()):
        place = _origin(characters, index)
        glyphs[place] = letter + glyphs.get(place, "")
    return "".join(glyphs.values())


def _with_exponent(number: re.Match[str], characters: pypdfium2.PdfTextPage) -> str:
    """Parts a number from the smaller, raised digits at its end: an exponent or a footnote's mark."""
    start, end = number.span()
    baseline = _origin(characters, start)[1]
    rise = _origin(characters, end - 1)[1] - baseline
    if rise < 1:
        return number[0]
    height = _height(characters, start)
    if not (0.15 * height < rise < 0.7 * height and _height(characters, end - 1) < 0.9 * height):
        return number[0]
    split = next(index for index in range(start, end) if _origin(characters, index)[1] > baseline + rise / 2)
    return number.string[start:split].strip() + notation.raised(number.string[split:end].strip())


def _origin(characters: pypdfium2.PdfTextPage, index: int) -> tuple[float, float]:
    x, y = ctypes.c_double(), ctypes.c_double()
    raw.FPDFText_GetCharOrigin(characters.raw, index, x, y)
    return x.value, y.value


def _height(characters: pypdfium2.PdfTextPage, index: int) -> float:
    _, bottom, _, top = characters.get_charbox(index, loose=True)
    return top - bottom
