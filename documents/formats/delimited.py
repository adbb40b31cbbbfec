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
        separator = max(SEPARATORS, key=lambda each: _even_rows(text[:SAMPLE_CHARACTERS], each))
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
    widths = Counter(len(row) for row in _rows(text, separator, strict=False) if len(row) > 1)
    return max(widths.values(), default=0)


def _rows(text: str, separator: str, *, strict: bool) -> list[list[str]]:
    lines = StringIO(text, newline=None)
    return list(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict))
