"""A PDF page's text, corrected where the positions of its characters show that PDFium changed a fact."""

import ctypes
import math
import re
from itertools import groupby

import pypdfium2
from pypdfium2 import raw

from documents.formats import notation
from documents.formats.pdf_columns import with_gapped_tables

# Only words with a digit are measured, which keeps reading fast. PDFium may break the line at an exponent.
_WORD_WITH_DIGIT = re.compile(r"(?<!\S)[^\s\d]*+\d\S*(?:\r\n[-−]?\d\S*)?")
_FIGURE_OR_LETTERS = re.compile(r"\d(?:[\d.,]*\d)?|[^\W\d]+")
_ARABIC_WORD = re.compile("[\u0621-\u064a]{2,}")
# Reused for speed. PDFium's lock guards them too.
_X, _Y = ctypes.c_double(), ctypes.c_double()


def page_text(characters: pypdfium2.PdfTextPage) -> str:
    text = characters.get_text_range()
    # Positions are looked up by index, which holds only while each character has one.
    if len(text) == characters.count_chars():
        text = _ARABIC_WORD.sub(lambda word: _with_ligatures_in_order(word, characters), text)
        text = with_gapped_tables(text, characters, lambda start, end: _mended(text, start, end, characters))
    # PDFium puts U+FFFE for a hyphen at the end of a line. It may belong to the word, as in "re-sign".
    return text.replace("\ufffe", "-")


def _mended(text: str, start: int, end: int, characters: pypdfium2.PdfTextPage) -> str:
    pieces = []
    for word in _WORD_WITH_DIGIT.finditer(text, start, end):
        if (written := _with_scripts(text, *word.span(), characters)) == word[0]:
            continue
        pieces += [text[start : word.start()], written]
        start = word.end()
        # PDFium may also break the line where the text comes back down.
        if text.startswith("\r\n", start, end - 1):
            step = _origin(characters, start + 2)[1] - _origin(characters, word.start())[1]
            start += 2 if abs(step) < 0.3 else 0
    return "".join([*pieces, text[start:end]])


def _with_ligatures_in_order(word: re.Match[str], characters: pypdfium2.PdfTextPage) -> str:
    """PDFium reverses right-to-left text letter by letter, also the letters that share one glyph."""
    glyphs: dict[tuple[float, float], str] = {}
    for index, letter in enumerate(word[0], word.start()):
        place = _origin(characters, index)
        glyphs[place] = letter + glyphs.get(place, "")
    return "".join(glyphs.values())


def _with_scripts(text: str, start: int, end: int, characters: pypdfium2.PdfTextPage) -> str:
    """Marks a word's smaller, shifted characters: an exponent, an index or a footnote's mark."""
    ends = {start, *(run.end() - 1 for run in _FIGURE_OR_LETTERS.finditer(text, start, end))}
    levels = [_origin(characters, index)[1] for index in ends] if len(ends) > 1 else [0]
    spread = max(levels) - min(levels)
    if spread < 0.3 or math.cos(raw.FPDFText_GetCharAngle(characters.raw, start)) < 0.9:
        return text[start:end]
    if (cut := text.find("\r\n", start, end)) > 0 and spread > 0.7 * _height(characters, start):
        return "\r\n".join(_with_scripts(text, *span, characters) for span in ((start, cut), (cut + 2, end)))
    heights = {index: _height(characters, index) for index in range(start, end) if not text[index].isspace()}
    tallest = max(heights, key=lambda index: (text[index].isalnum(), heights[index]))
    baseline, height = _origin(characters, tallest)[1], heights[tallest]

    def direction(index: int) -> int:
        rise = _origin(characters, index)[1] - baseline
        if heights[index] >= 0.9 * height or abs(rise) > 0.7 * height:
            return 0
        return (rise > 0.15 * height) - (rise < -0.04 * height)

    runs = [(way, "".join(text[index] for index in run)) for way, run in groupby(heights, direction)]
    if not any(way for way, _ in runs):
        return text[start:end]
    written = ""
    for way, run in runs:
        # Or the digit would read as part of the exponent before it.
        written += " " if not way and run[0].isdecimal() and written[-1:].isdecimal() else ""
        written += notation.raised(run) if way > 0 else notation.lowered(run) if way else run
    return written


def _origin(characters: pypdfium2.PdfTextPage, index: int) -> tuple[float, float]:
    raw.FPDFText_GetCharOrigin(characters.raw, index, _X, _Y)
    return _X.value, _Y.value


def _height(characters: pypdfium2.PdfTextPage, index: int) -> float:
    _, bottom, _, top = characters.get_charbox(index, loose=True)
    return top - bottom
