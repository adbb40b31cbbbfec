"""A few words of a file around those that were searched for."""

import re
from collections import Counter
from collections.abc import Iterator
from heapq import nlargest
from html import escape

from django.utils.safestring import SafeString, mark_safe

from documents.ranking import key_terms
from documents.words import WORD, characters_of, fold, inner_stems, stem_of, stems_of
from projects.index import PAGE_LINE

BEFORE, AFTER = 50, 150
# Only this many blocks are stemmed: a whole file would take up to a second.
LIKELY_BLOCKS = 8

_BLOCK = re.compile(r".{1,300}(?:\s|\Z)|.{300}", re.S)


def excerpt(content: str, words: str) -> SafeString:
    """HTML with the matching words marked. It is the start of the file if only the path matched."""
    terms, text = set(key_terms(stems_of(words))), PAGE_LINE.sub("", content)
    at = _best_position(text, terms)
    start, end = max(at - BEFORE, 0), at + AFTER
    if start and (space := re.search(r"\s", text[start:at])):
        start += space.end()
    if end < len(text) and (last_word := re.search(r"\s\S{0,30}\Z", text[at:end])):
        end = at + last_word.start()
    html = _marked(" ".join(text[start:end].split()), terms)
    return mark_safe(f"{'… ' if start else ''}{html}{' …' if text[end:].strip() else ''}")


def _best_position(text: str, terms: set[str]) -> int:
    """The match that has most of the terms around it. Of equals, that of the rarest term."""
    # A stem is the start of its word, but for a changed last letter, as in "study" and "studi".
    starts = {term[:-1] if len(term) > 3 and term.isalpha() else term for term in terms}
    likely = nlargest(LIKELY_BLOCKS, _BLOCK.finditer(text), key=lambda block: _likelihood(block[0], starts))
    hits = [(block.start() + at, term) for block in likely for at, _, term in _hits(block[0], terms)]
    counts = Counter(term for _, term in hits)
    rarest = [at for at, _ in sorted(hits, key=lambda hit: counts[hit[1]])[:20]]

    def terms_around(position: int) -> int:
        return len({term for at, term in hits if -BEFORE < at - position < AFTER})

    return max(rarest, key=terms_around, default=0)


def _likelihood(block: str, starts: set[str]) -> tuple[int, int]:
    """A start counts more at the start of a word: "tea" is also in "instead"."""
    folded = block.lower() if block.isascii() else block.casefold() + fold(block)
    found = [start for start in starts if start in folded]
    return len(found), sum(bool(re.search(rf"\b{re.escape(start)}", folded)) for start in found)


def _hits(text: str, terms: set[str]) -> Iterator[tuple[int, int, str]]:
    """The start, the end and the term of each match."""
    for match in WORD.finditer(text):
        word, start = match[0] + (match[1] or ""), match.start()
        for term in sorted(terms.intersection((stem_of(word), *inner_stems(word)))):
            if term in characters_of(word):
                yield start + word.index(term), start + word.index(term) + 1, term
            else:
                yield start, start + len(word), term


def _marked(text: str, terms: set[str]) -> str:
    html, position = "", 0
    for start, end, _ in sorted(_hits(text, terms)):
        if end > position:
            html += f"{escape(text[position:start])}<mark>{escape(text[max(start, position) : end])}</mark>"
            position = end
    return html.replace("</mark><mark>", "") + escape(text[position:])
