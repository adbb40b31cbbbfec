"""Which lines of a text belong to a table, and that table's heading."""

import re
from collections.abc import Iterator, Sequence

MAX_HEADING_ROW, MAX_PRINTED_HEADING = 2500, 300
# After this many lines without figures, a printed table has ended.
MAX_LINES_BETWEEN_ROWS = 4

_FIGURE = re.compile(r"[(−-]?[$€£¥]?\(?\d[\d,.]*\)?%?\)?|[—–]")
_UNIT = frozenset("$€£¥%|")
_YEAR = re.compile(r"(?:19|20)\d\d")


def is_row(line: str) -> bool:
    return line.startswith("|")


class MarkedTables:
    """Tables of `| a | b |` rows. One can go on over several parts of a document."""

    def __init__(self) -> None:
        self.heading = ""
        # A long row can be cut at the end of a part.
        self.row_so_far = ""

    def headings(self, lines: Sequence[str]) -> Iterator[str]:
        """For each line, the heading row above it, or ""."""
        for piece in lines:
            line, self.row_so_far = self.row_so_far + piece, ""
            if not is_row(line):
                self.heading = ""
            yield self.heading
            if is_row(line) and not line.endswith(("\n", "|")):
                self.row_so_far = line[: MAX_HEADING_ROW + 1]
            elif is_row(line):
                self.heading = self.heading or _whole_cells(line.strip())


def _whole_cells(row: str) -> str:
    return row if len(row) <= MAX_HEADING_ROW else row[:MAX_HEADING_ROW].rpartition("|")[0] + "| …"


def printed_headings(lines: Sequence[str]) -> list[str]:
    """The same for a printed page, where a row is only a line that ends in figures."""
    headings, heading, after_row = [""] * len(lines), "", 0
    for place, line in enumerate(lines):
        if not _ends_in_figures(line):
            continue
        gap = lines[after_row:place]
        names_years = any(_YEAR.fullmatch(word) for each in gap for word in each.split()[-1:])
        if not heading or names_years or len(gap) > MAX_LINES_BETWEEN_ROWS:
            heading, after_row = _last_lines(gap), place
        headings[after_row : place + 1] = [heading] * (place + 1 - after_row)
        after_row = place + 1
    return headings


def _ends_in_figures(line: str) -> bool:
    last = [word for word in line[-60:].split() if word not in _UNIT][-2:]
    return len(last) == 2 and all(map(_FIGURE.fullmatch, last)) and not _YEAR.fullmatch(last[1])


def _last_lines(lines: Sequence[str]) -> str:
    text = "".join(lines[-30:]).strip()
    return text if len(text) <= MAX_PRINTED_HEADING else text[-MAX_PRINTED_HEADING:].partition("\n")[2]


def table_heading_at(text: str, offset: int) -> str:
    """The heading of the table that `offset` is in, if it is above that line."""
    lines, place = [f"{line}\n" for line in text.split("\n")], text.count("\n", 0, offset)
    marked = list(MarkedTables().headings(lines))
    return marked[place] or printed_headings(lines)[place]
