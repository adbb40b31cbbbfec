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
    # The index of its token in the parsed reply, and where it starts and ends in that one's plain text.
    span: tuple[int, int, int]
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
        if (
            not found or each.label or _LETTER.search(each.text)
        ):  # Else the markers are on a line of their own.
            found.append(each._replace(text=_without_markers(each.text), markers=[]))
        for marker in (next(markers) for _ in range(each.text.count(MARKER))):
            found[-1].markers.append((int(marker.content), marker.meta["page"]))
    return found


def _with_placeholders(tokens: list[Token]) -> Iterator[Statement]:
    heading, columns, row = "", list[str](), list[str]()
    for block, token in enumerate(tokens):
        if token.type == "tr_open":
            row, columns = [], [] if tokens[block - 1].type == "thead_open" else columns
        elif token.type == "inline":
            text, parent = "".join(map(plain_text, token.children or ())), tokens[block - 1].tag
            is_heading = parent[0] == "h" or parent == "th"
            if parent in ("th", "td"):
                label = (
                    ", ".join(filter(None, (row[0][:100], columns[len(row)][:100])))
                    if row and not is_heading
                    else ""
                )
                whole = (block, 0, len(text))
                if _MARKERS.fullmatch(text):  # A column of sources cites the rest of its row.
                    yield Statement(" | ".join(filter(None, row)) + text, whole, [], heading)
                elif MARKER in text or (label and text):
                    yield Statement(text, whole, [], heading, label)
                (columns if is_heading else row).append(_without_markers(text))
            elif MARKER in text or not is_heading:
                yield from (
                    Statement(text[a:b], (block, a, b), [], heading) for a, b in split_sentences(text)
                )
            heading = _without_markers(text)[:100] if parent[0] == "h" else heading


def _without_markers(sentence: str) -> str:
    def gap(match: re.Match[str]) -> str:
        following = match.string[match.end() : match.end() + 1]
        return " " if following.isascii() and following.isalnum() else ""

    return " ".join(_MARKERS.sub(gap, sentence).replace(" ()", "").split())
