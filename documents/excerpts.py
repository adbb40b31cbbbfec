"""A few words of a text around a match, as HTML with the matching words marked."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from html import escape
from typing import NamedTuple

from documents.words import characters_of


class Hit(NamedTuple):
    start: int
    end: int
    term: str

    @classmethod
    def inside(cls, word: str, start: int, term: str) -> "Hit":
        """The whole word that starts there, unless the term is one character of a pair."""
        if term in characters_of(word):
            return cls(start + word.index(term), start + word.index(term) + 1, term)
        return cls(start, start + len(word), term)

    def moved_by(self, offset: int) -> "Hit":
        return Hit(self.start + offset, self.end + offset, self.term)


FindHits = Callable[[str], Iterable[Hit]]


def densest(hits: list[Hit], *, before: int, after: int) -> Hit | None:
    """The hit that has most of the terms around it. Of equals, that of the rarest term."""
    counts = Counter(hit.term for hit in hits)

    def terms_around(middle: Hit) -> int:
        return len({hit.term for hit in hits if -before < hit.start - middle.start < after})

    return max(sorted(hits, key=lambda hit: counts[hit.term])[:20], key=terms_around, default=None)


def excerpt_at(text: str, at: int, find_hits: FindHits, *, before: int, after: int) -> str:
    start, end = max(at - before, 0), at + after
    if start and (space := re.search(r"\s", text[start:at])):
        start += space.end()
    if end < len(text) and (last_word := re.search(r"\s\S{0,30}\Z", text[at:end])):
        end = at + last_word.start()
    html = marked(" ".join(text[start:end].split()), find_hits)
    return f"{'… ' if start else ''}{html}{' …' if text[end:].strip() else ''}"


def marked(text: str, find_hits: FindHits) -> str:
    html, position = "", 0
    for start, end, _ in sorted(find_hits(text)):
        if end > position:
            html += f"{escape(text[position:start])}<mark>{escape(text[max(start, position) : end])}</mark>"
            position = end
    return html.replace("</mark><mark>", "") + escape(text[position:])
