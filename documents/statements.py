"""A reply's sentences and table cells, with their citations."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from markdown_it.token import Token

from documents.claims import plain_text
from documents.markdown import parse
from documents.sentences import MARKER, split_sentences

_MARKERS = re.compile(rf" ?{MARKER}(?:[,;]? ?{MARKER})*")
_LETTER = re.compile(r"\w")


class Statement(NamedTuple):
    text: str
    # For each block of text that it is in: the token's index, and a start and an end in its plain text.
    spans: list[tuple[int, int, int]]
    # The source and any page that each of its markers names.
    markers: list[tuple[int, int | None]]
    heading: str
    # A cell's row and column.
    label: str = ""


def statements(text: str, source_count: int) -> list[Statement]:
    tokens = parse(text, {"markers": source_count})
    markers = (child for token in tokens for child in token.children or () if child.type == "marker")
    found: list[Statement] = []
    for each in _with_placeholders(tokens):
        # Markers on a line, or in a second cell, of their own belong to what is before them.
        if not found or _LETTER.search(each.text) or (each.label and _without_markers(each.text)):
            found.append(each._replace(text=_without_markers(each.text), markers=[]))
        for marker in (next(markers) for _ in range(each.text.count(MARKER))):
            found[-1].markers.append((int(marker.content), marker.meta["page"]))
    return found


def _with_placeholders(tokens: list[Token]) -> Iterator[Statement]:
    heading, columns, row = "", list[str](), list[Statement]()
    for block, token in enumerate(tokens):
        if token.type == "tr_close":
            if tokens[block - 1].type == "th_close":
                columns = [_without_markers(cell.text)[:100] for cell in row]
                yield from (cell for cell in row if MARKER in cell.text)
            else:
                yield from _of_row(row, columns)
            row = []
        elif token.type == "inline":
            text, parent = "".join(map(plain_text, token.children or ())), tokens[block - 1].tag
            if parent in ("th", "td"):
                row.append(Statement(text, [(block, 0, len(text))], [], heading))
            elif parent == "p" or MARKER in text:
                yield from (
                    Statement(text[a:b], [(block, a, b)], [], heading) for a, b in split_sentences(text)
                )
            heading = _without_markers(text)[:100] if parent[0] == "h" else heading


def _of_row(cells: list[Statement], columns: list[str]) -> Iterator[Statement]:
    """A cell of markers only, or else a cited first cell, also cites the cells that have no marker."""
    citing_all = next((cell for cell in cells if _MARKERS.fullmatch(cell.text)), cells[0])
    # A row's number is not from the source.
    uncited = [cell for cell in cells if MARKER not in cell.text and cell.text]
    uncited = [cell for cell in uncited if cell is not cells[0] or not re.fullmatch(r"\d\d?\.?", cell.text)]
    name = _without_markers(cells[0].text)[:100]
    for cell, column in zip(cells, columns, strict=True):
        if cell is citing_all and MARKER in cell.text:
            together = [each for each in cells if each is cell or each in uncited]
            text = " | ".join(filter(None, (_without_markers(each.text) for each in together)))
            yield cell._replace(
                text=text + MARKER * cell.text.count(MARKER), spans=[each.spans[0] for each in together]
            )
        elif MARKER in cell.text or (cell.text and cell is not cells[0] and MARKER not in citing_all.text):
            yield cell._replace(label=", ".join(filter(None, (name, column))))


def _without_markers(sentence: str) -> str:
    def gap(match: re.Match[str]) -> str:
        following = match.string[match.end() : match.end() + 1]
        return " " if following.isascii() and following.isalnum() else ""

    return " ".join(_MARKERS.sub(gap, sentence).replace(" ()", "").split())
