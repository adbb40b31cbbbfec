"""How every format writes, in plain text, the markup that carries meaning."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import pairwise, zip_longest

from core.text import one_line, shorten, storable
from documents.tables import MAX_HEADING_ROW

# A longer text in a merged cell is written once, not in each cell that it covers.
MAX_REPEATED = 200
# In a table of up to this many columns, a long row is prose and is not divided.
FEW_COLUMNS = 10

# Ordinal endings, trade marks, bracketed references and signs mean the same on the line.
_SAME_WHEN_RAISED = re.compile(r"st|nd|rd|th|er|ère|ème|TM|SM|[ºª]|\[.*\]|\W*", re.S)
_LOWERED_DIGITS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
_ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}


def tidy(text: str) -> str:
    lines = text.replace("\xa0", " ").splitlines()
    return unicodedata.normalize("NFC", "\n".join(storable(line).rstrip(" ") for line in lines)).strip()


def raised(text: str) -> str:
    """A caret, because search would fold `10⁶` into `106`."""
    core = text.strip()
    return text if _SAME_WHEN_RAISED.fullmatch(core) else text.replace(core, f"^{grouped(core)}")


def lowered(text: str) -> str:
    core = text.strip()
    if core.isdecimal():
        return text.translate(_LOWERED_DIGITS)
    return text.replace(core, f"_{grouped(core)}") if core else text


def grouped(term: str) -> str:
    return term if re.fullmatch(r"[-−+]?\d+|\w|\([^()]*\)", term) else f"({term})"


def struck(text: str) -> str:
    core = text.strip()
    return text.replace(core, f"[struck out: {one_line(core)}]") if core else text


def picture(description: str) -> str:
    return f"[picture: {one_line(description)}]" if description.strip() else ""


def checkbox(is_checked: bool) -> str:
    return "[x] " if is_checked else "[ ] "


def list_number(number: int, style: str) -> str:
    """`style` is 1, a, A, i or I, as in HTML."""
    if style not in ("a", "A", "i", "I") or not 0 < number < 4000:
        return f"{number}."
    label = ""
    if style in "iI":
        for letters, value in _ROMAN.items():
            count, number = divmod(number, value)
            label += letters * count
    while number:
        number, letter = divmod(number - 1, 26)
        label = chr(ord("a") + letter) + label
    return f"{label.upper() if style.isupper() else label}."


def table(grid: Sequence[Sequence[str]], heading_rows: int = 1) -> str:
    """Empty rows and columns are left out. Titles above the heading become lines of their own."""
    rows = [[one_line(cell).replace("|", "¦") for cell in row] for row in grid]
    columns = filter(any, zip_longest(*filter(any, rows), fillvalue=""))
    filled = list(zip(*columns, strict=True))
    start = next((index for index, row in enumerate(filled) if not _is_title(row)), len(filled))
    lines = [" ".join(dict.fromkeys(row)).strip() for row in filled[:start]]
    heading_rows = sum(map(any, rows[:heading_rows]))
    end = heading_rows if start < heading_rows < len(filled) else start + 1
    # A row that only names a group of rows is no part of the heading.
    end = next((index for index in range(start + 1, end) if _is_label(filled[index])), end)
    if stacks := list(zip(*filled[start:end], strict=True)):
        heading = [" ".join(filter(None, dict.fromkeys(stack))) for stack in stacks]
        for number, (names, *body) in enumerate(_narrow_tables([heading, *filled[end:]])):
            lines += [""] * bool(number) + [_row(names), "|---" * len(names) + "|", *map(_row, body)]
    return "\n".join(lines)


def _narrow_tables(rows: list[Sequence[str]]) -> Iterator[list[Sequence[str]]]:
    """A line too long for a passage would lose its column names. Each part repeats the first column."""
    width = len(rows[0])
    if width <= FEW_COLUMNS or all(sum(map(len, row)) + 3 * width < MAX_HEADING_ROW for row in rows):
        yield rows
        return
    starts, lengths = [1], [0] * len(rows)
    for column in range(1, width):
        added = [len(row[column]) + 3 for row in rows]
        lengths = [a + b for a, b in zip(lengths, added, strict=True)]
        if max(lengths) > MAX_HEADING_ROW - MAX_REPEATED - 10 and column > starts[-1]:
            starts, lengths = [*starts, column], added
    for start, end in pairwise([*starts, width]):
        yield [[shorten(row[0], MAX_REPEATED) if start > 1 else row[0], *row[start:end]] for row in rows]


def _is_label(row: Sequence[str]) -> bool:
    return set(row) <= {row[0], ""}


def _is_title(row: Sequence[str]) -> bool:
    """Also a label and its value, such as an account's number, above a wider table."""
    return _is_label(row) or (len(row) > 3 and bool(row[0]) and not any(row[2:]))


def _row(cells: Sequence[str]) -> str:
    return "|" + "".join(f" {cell} |" if cell else " |" for cell in cells)
