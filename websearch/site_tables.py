"""Finds the column of sites in a spreadsheet's CSV, or in cells pasted from one."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from websearch.sites import NotASite, clean_site

# Many TLDs are also words (city, name, no). These are not, so they are accepted without a leading dot.
COMMON_TLDS = frozenset({"com", "edu", "gov", "int", "mil", "net", "org"})
SAMPLE_ROWS = 200
EXPORT_HEADER = ("site", "note", "added_by", "added_at")

_COMMENT = re.compile(r"#.|!|//|```")
_DOTTED_WORD = re.compile(r"[^\s@]*\.[^\W\d][^\s@]*")
_NOTE_HEADING = re.compile(
    r"[^(]*\b(?:(?:note|reason|comment|remark)s?|why"
    r"|description|justification|(?:notiz|bemerkung)(?:en)?|grund|kommentare?|(?:raison|motif|commentaire)s?"
    r"|(?:nota|motivo|comentario)s?|comment[oi])\b",
    re.I,
)


class UnreadableList(ValueError):
    """The whole list cannot be read. The message says why, and how to fix it."""


@dataclass(frozen=True, slots=True)
class Cell:
    line: int
    text: str
    note: str
    is_exported: bool


@dataclass(frozen=True, slots=True)
class _Row:
    line: int
    cells: list[str]

    def cell_at(self, column: int) -> str:
        return self.cells[column] if 0 <= column < len(self.cells) else ""

    def column_named(self, *names: str) -> int:
        return next((i for i, cell in enumerate(self.cells) if cell.lower() in names), -1)

    @property
    def note_columns(self) -> list[int]:
        return [i for i, cell in enumerate(self.cells) if _NOTE_HEADING.match(cell[:100].replace("_", " "))]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


@dataclass(frozen=True, slots=True)
class _Layout:
    delimiter: str
    header: _Row
    first_line: int
    site_columns: list[int]


def is_clearly_site(text: str) -> bool:
    """Whether the text is a domain name with a real TLD, unlike "City", "1.5" or "report.pdf"."""
    if "." not in text:
        return False
    try:
        site = clean_site(text.removeprefix("||").partition("^")[0])
    except NotASite as error:
        site = error.suggestion
    try:
        return bool(site and clean_site(site.rpartition(".")[2]))
    except NotASite:
        return False


def read_table(lines: list[str]) -> list[Cell] | None:
    """The cells of the column of sites; None if the lines are not a table. Raises UnreadableList."""
    layout = next(filter(None, (_layout(lines, delimiter) for delimiter in "\t;,|")), None)
    if layout is None:
        return None
    column, notes = _only_column(layout), layout.header.note_columns
    is_export = tuple(filter(None, layout.header.cells)) == EXPORT_HEADER
    return [
        Cell(row.line, text, "; ".join(filter(None, map(row.cell_at, notes))), is_export)
        for row in _rows(lines, layout.delimiter, strict=True)
        if row.line >= layout.first_line and row.cells != layout.header.cells
        for text in _sites_in(row.cell_at(column))
    ]


def _sites_in(cell: str) -> list[str]:
    parts = re.split(r"[\s,;]+", cell)
    if len(parts) > 1 and all(map(is_clearly_site, parts)):
        return parts
    return [cell] if cell else []


def _rows(lines: list[str], delimiter: str, *, strict: bool) -> Iterator[_Row]:
    # With `strict`, an unclosed quotation mark is an error. Without it, the cell swallows the rows below.
    source = (f"{line.rstrip(' ')}\n" for line in lines)
    reader = csv.reader(source, delimiter=delimiter, skipinitialspace=True, strict=strict)
    start = 1
    try:
        for cells in reader:
            row = _Row(start, [cell.strip() for cell in cells])
            if row.filled and not _COMMENT.match(row.cells[0]):
                yield row
            start = reader.line_num + 1
    except csv.Error:
        raise UnreadableList(
            f"Line {start} has a stray quotation mark or an overlong cell. Correct it and try again."
        ) from None


def _layout(lines: list[str], delimiter: str) -> _Layout | None:
    rows: list[_Row] = []
    with suppress(UnreadableList):
        rows.extend(islice(_rows(lines, delimiter, strict=False), SAMPLE_ROWS))
    header, body = _split_header([row for row in rows if len(row.cells) > 1])
    if not body:
        named = header.column_named("site")
        return _Layout(delimiter, header, header.line + 1, [named]) if named >= 0 else None
    if not header.cells and (len(body) < 2 or 2 * len(body) <= len(rows) - rows.index(body[0])):
        return None

    cells = [(column, cell) for row in body for column, cell in enumerate(row.cells) if cell]
    filled = Counter(column for column, _ in cells)
    sites = Counter(column for column, cell in cells if _holds_sites(cell))
    site_like = {column for column, cell in cells if cell in COMMON_TLDS or _is_dotted_word(cell)}
    if not header.cells and not filled.keys() - site_like - sites.keys():
        return None  # Nothing but sites: a list with commas in it.
    # A note may name a site. But "Comment spam" may head the only sites that there are.
    if sites.keys() - set(header.note_columns) or header.column_named("site") >= 0:
        for column in header.note_columns:
            del sites[column]
    most = max(sites.values(), default=0)
    columns = sorted(c for c, count in sites.items() if count == most or 2 * count > filled[c])
    if (named := header.column_named("site")) in columns or (named >= 0 and not columns):
        columns = [named]
    first_line = header.line + 1 if header.cells else body[0].line
    return _Layout(delimiter, header, first_line, columns) if columns else None


def _is_dotted_word(cell: str) -> bool:
    return bool(_DOTTED_WORD.fullmatch(cell[:300]))


def _holds_sites(cell: str) -> bool:
    return any(map(is_clearly_site, _sites_in(cell)))


def _split_header(rows: list[_Row]) -> tuple[_Row, list[_Row]]:
    """The header, which is empty if there is none, and the rows from the first that has a site."""
    start = next((i for i, row in enumerate(rows) if any(map(_holds_sites, row.cells))), len(rows))
    above = [row for row in rows[:start] if row.filled > 1 and _may_be_header(row)]
    # Titles fill fewer cells than the header does.
    return max(above, key=lambda row: row.filled, default=_Row(0, [])), rows[start:]


def _may_be_header(row: _Row) -> bool:
    return not any(cell in COMMON_TLDS or _is_dotted_word(cell) for cell in row.cells)


def _only_column(layout: _Layout) -> int:
    if len(layout.site_columns) == 1:
        return layout.site_columns[0]
    first, second = (layout.header.cell_at(i)[:40] or f"column {i + 1}" for i in layout.site_columns[:2])
    raise UnreadableList(
        f"Both “{first}” and “{second}” hold sites, so it is not clear which to take. "
        "Head the right column “site”, or delete the other."
    )
