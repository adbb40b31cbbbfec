"""The sentences of a reply that carry a citation."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from markdown_it.token import Token

from documents.markdown import parse
from documents.sentences import MARKER, split_sentences

_MARKERS = re.compile(rf" ?{MARKER}(?:[,;]? ?{MARKER})*")
_LETTER = re.compile(r"\w")


class CitedSentence(NamedTuple):
    text: str
    markers: list[int]
    # For each marker, the page that is written after it.
    pages: list[int | None]


def cited_sentences(text: str, source_count: int) -> list[CitedSentence]:
    tokens = parse(text, {"markers": source_count})
    found = (child for token in tokens for child in token.children or () if child.type == "marker")
    sentences: list[CitedSentence] = []
    for sentence in _sentences(tokens):
        markers = [next(found) for _ in range(sentence.count(MARKER))]
        if not sentences or _LETTER.search(sentence):  # Else they are on a line of their own.
            sentences.append(CitedSentence(_without_markers(sentence), [], []))
        sentences[-1].markers.extend(int(marker.content) for marker in markers)
        sentences[-1].pages.extend(marker.meta["page"] for marker in markers)
    return [sentence for sentence in sentences if sentence.markers]


def _sentences(tokens: list[Token]) -> Iterator[str]:
    """A table row counts as one sentence, because a cell means little alone."""
    cells: list[str] | None = None
    for token in tokens:
        if token.type == "tr_open":
            cells = []
        elif token.type == "tr_close":
            yield " | ".join(cells or ())
            cells = None
        elif token.children:
            text = "".join(map(_plain, token.children))
            if cells is None:
                yield from (text[start:end] for start, end in split_sentences(text))
            elif cells and _MARKERS.fullmatch(text):
                cells[-1] += text
            else:
                cells.append(text)


def _plain(token: Token) -> str:
    if token.type == "marker":
        return MARKER
    return "\n" if token.type in ("softbreak", "hardbreak") else token.content.replace(MARKER, "")


def _without_markers(sentence: str) -> str:
    def gap(match: re.Match[str]) -> str:
        following = match.string[match.end() : match.end() + 1]
        return " " if following.isascii() and following.isalnum() else ""

    return " ".join(_MARKERS.sub(gap, sentence).replace(" ()", "").split())
