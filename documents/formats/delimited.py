"""CSV and TSV as a table."""

import csv
import re
from collections import Counter
from io import StringIO

from documents.base import MAX_BYTES
from documents.formats import notation

# A tie goes to the earlier one, because commas also occur in numbers and in prose.
SEPARATORS = "\t;|,"
SAMPLE_CHARACTERS = 50_000

_EXCEL_HINT = re.compile(r"sep=(.)[\r\n]+")

csv.field_size_limit(MAX_BYTES)


def as_table(text: str) -> str:
    """Text that is no table, or whose quotation marks do not pair up, is returned as written."""
    if hint := _EXCEL_HINT.match(text):
        text, separator = text[hint.end() :], hint[1]
    else:
        counts = {each: _even_rows(text[:SAMPLE_CHARACTERS], each) for each in SEPARATORS}
        separator = max(counts, key=counts.__getitem__)
        if not counts[separator]:
            return text
    try:
        rows = _rows(text, separator, strict=False)
        # An unclosed quotation mark would join all the later rows into one cell.
        if text.count('"') % 2:
            _rows(text, separator, strict=True)
    except (csv.Error, ValueError):
        return text
    return notation.table(rows)


def _even_rows(text: str, separator: str) -> int:
    """How many rows the separator splits into the same number of cells."""
    rows = _rows(text.lstrip("\r\n"), separator, strict=False)
    first = next((index for index, row in enumerate(rows) if len(row) > 1), None)
    if first is None or (first and separator != "\t" and not _is_heading_below_a_title(rows, first)):
        return 0
    return max(Counter(len(row) for row in rows if len(row) > 1).values())


def _is_heading_below_a_title(rows: list[list[str]], index: int) -> bool:
    """Otherwise the first line is the heading of one column, whose values have commas: `4,50`."""
    heading = rows[index]
    if not rows[index - 1]:
        return not _has_digit(heading[:1])
    below = [row for row in rows[index + 1 :] if row]
    return (
        bool(below)
        and not _has_digit(heading)
        and all(len(r) == len(heading) and _has_digit(r) for r in below)
    )


def _has_digit(cells: list[str]) -> bool:
    return any(map(str.isdigit, "".join(cells)))


def _rows(text: str, separator: str, *, strict: bool) -> list[list[str]]:
    lines = StringIO(text, newline=None)
    return list(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict))
