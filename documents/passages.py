"""Cutting a text into numbered parts, and pages or parts into passages."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from documents.sentences import split_sentences
from documents.tables import MarkedTables, is_row, printed_headings

MAX_PASSAGE_LENGTH = 900
# A row that is cut loses its columns, so it may be longer than a passage.
MAX_ROW_LENGTH = 2500
PART_LENGTH = 3000
MAX_HEADING = 120

_LINE = re.compile(r"[^\n]*\n|[^\n]+")
HEADING = re.compile(r"^(#{1,6}) +(\S.*)", re.M)


class Place(NamedTuple):
    """Where a passage is in its document."""

    page: int  # or part
    start: int | None  # in that page, if it is known


@dataclass(frozen=True, slots=True)
class DocumentPassage:
    page: int  # or part, from 1
    start: int  # in that page
    text: str
    heading: str = ""
    # The heading of its table, if it starts below that.
    table_heading: str = ""

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def with_table_heading(self) -> str:
        return f"{self.table_heading}\n{self.text}" if self.table_heading else self.text


def split_passages(text: str) -> Iterator[str]:
    return (passage.with_table_heading for passage in passages_of([text]))


def cut_into_parts(text: str) -> list[str]:
    """What stands in for pages where a document has none. Joined, the parts are the text."""
    starts = [start for start, _ in _pack(_LINE.findall(text), PART_LENGTH, before_heading=PART_LENGTH // 2)]
    return [text[start:end] for start, end in zip([0, *starts[1:]], [*starts[1:], len(text)], strict=True)]


def passages_of(pages: Sequence[str], *, is_printed: bool = False) -> Iterator[DocumentPassage]:
    """Whole lines where they fit, else whole sentences. A Markdown heading starts a new passage."""
    heading, marked = "", MarkedTables()
    for number, page in enumerate(pages, 1):
        lines = _LINE.findall(page)
        tables = list(marked.headings(lines))
        if is_printed and not any(tables):
            tables = printed_headings(lines)
        starts = list(_pack(lines, MAX_PASSAGE_LENGTH, before_heading=100))
        for (start, line), (end, _) in zip(starts, [*starts[1:], (len(page), 0)], strict=False):
            text = page[start:end].rstrip()
            names = [match[2].strip()[:MAX_HEADING] for match in HEADING.finditer(text)] or [heading]
            yield DocumentPassage(number, start, text, names[0] if text[0] == "#" else heading, tables[line])
            heading = names[-1]


def _pack(lines: list[str], limit: int, *, before_heading: int) -> Iterator[tuple[int, int]]:
    """The offset and the line at which each run of up to `limit` characters starts."""
    offset, run_start = 0, None
    for number, line in enumerate(lines):
        for start, end in _pieces(line):
            length = 0 if run_start is None else offset + start - run_start
            is_heading = start == 0 and length > before_heading and HEADING.match(line)
            if run_start is None or is_heading or length + end - start > limit:
                run_start = offset + start
                yield run_start, number
        offset += len(line)


def _pieces(line: str) -> list[tuple[int, int]]:
    """The line without the space around it or, if it is long, its sentences."""
    if len(line) > (MAX_ROW_LENGTH if is_row(line) else MAX_PASSAGE_LENGTH):
        return list(split_sentences(line, max_length=MAX_PASSAGE_LENGTH))
    return [(len(line) - len(line.lstrip()), len(line.rstrip()))] if line.strip() else []
