"""A PDF's simple tables that have an empty cell. As plain lines, their figures could be in any column."""

import re
from collections.abc import Callable
from typing import NamedTuple

import pypdfium2

from documents.formats import notation

# A line without figures, then lines that end in one. Only these are measured, which keeps reading fast.
_CANDIDATE = re.compile(r"^([^\d\r\n]{3,120}[^\d\s.:])\r\n((?:[^\r\n]{0,120}\d[)%]?(?:\r\n|\Z)){2,})", re.M)
_WORD = re.compile(r"\S+")


class _Cell(NamedTuple):
    start: int
    end: int
    left: float
    right: float


def with_gapped_tables(text: str, characters: pypdfium2.PdfTextPage, write: Callable[[int, int], str]) -> str:
    """`write` gives the final text between two indexes."""
    pieces, done = [], 0
    for found in _CANDIDATE.finditer(text):
        heading = _cells(text, *found.span(1), characters)
        if len(heading) < 3 or not all(text[cell.start].isalpha() for cell in heading):
            continue
        lines = re.compile(r"[^\r\n]+").finditer(text, *found.span(2))
        rows = [_under(heading, _cells(text, *line.span(), characters)) for line in lines]
        # A wrong column is worse than none, so every cell must be under exactly one heading.
        if all(len(row) > 1 for row in rows) and any(len(row) < len(heading) for row in rows):
            grid = [
                [write(row[each].start, row[each].end) if each in row else "" for each in heading]
                for row in [{each: each for each in heading}, *rows]
            ]
            pieces += [write(done, found.start()), notation.table(grid), "\n"]
            done = found.end()
    return "".join([*pieces, write(done, len(text))])


def _cells(text: str, start: int, end: int, characters: pypdfium2.PdfTextPage) -> list[_Cell]:
    """A line's words, joined where the gap between them is less than the line's height."""
    cells: list[_Cell] = []
    for word in _WORD.finditer(text, start, end):
        left, bottom, _, top = characters.get_charbox(word.start(), loose=True)
        right = characters.get_charbox(word.end() - 1, loose=True)[2]
        if cells and left - cells[-1].right < top - bottom:
            cells[-1] = cells[-1]._replace(end=word.end(), right=right)
        else:
            cells.append(_Cell(*word.span(), left, right))
    return cells


def _under(heading: list[_Cell], cells: list[_Cell]) -> dict[_Cell, _Cell]:
    """Each cell by its heading, or nothing if one is in doubt."""
    row = {}
    for cell in cells:
        above = [each for each in heading if each.left < cell.right and cell.left < each.right]
        if len(above) != 1 or above[0] in row:
            return {}
        row[above[0]] = cell
    return row
