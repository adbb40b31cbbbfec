"""A few words of a file around those that were searched for."""

import re
from collections.abc import Iterator
from functools import partial
from heapq import nlargest

from django.utils.safestring import SafeString, mark_safe

from documents.excerpts import Hit, densest, excerpt_at
from documents.ranking import key_terms
from documents.words import WORD, fold, inner_stems, stem_of, stems_of
from projects.index import PAGE_LINE

BEFORE, AFTER = 50, 150
# Only this many blocks are stemmed: a whole file would take up to a second.
LIKELY_BLOCKS = 8

_BLOCK = re.compile(r".{1,300}(?:\s|\Z)|.{300}", re.S)


def excerpt(content: str, words: str) -> SafeString:
    """HTML with the matching words marked. It is the start of the file if only the path matched."""
    terms, text = set(key_terms(stems_of(words))), PAGE_LINE.sub("", content)
    at = _best_position(text, terms)
    return mark_safe(excerpt_at(text, at, partial(_hits, terms=terms), before=BEFORE, after=AFTER))


def _best_position(text: str, terms: set[str]) -> int:
    # A stem is the start of its word, but for a changed last letter, as in "study" and "studi".
    starts = {term[:-1] if len(term) > 3 and term.isalpha() else term for term in terms}
    likely = nlargest(LIKELY_BLOCKS, _BLOCK.finditer(text), key=lambda block: _likelihood(block[0], starts))
    hits = [hit.moved_by(block.start()) for block in likely for hit in _hits(block[0], terms)]
    best = densest(hits, before=BEFORE, after=AFTER)
    return best.start if best else 0


def _likelihood(block: str, starts: set[str]) -> tuple[int, int]:
    """A start counts more at the start of a word: "tea" is also in "instead"."""
    folded = block.lower() if block.isascii() else block.casefold() + fold(block)
    found = [start for start in starts if start in folded]
    return len(found), sum(bool(re.search(rf"\b{re.escape(start)}", folded)) for start in found)


def _hits(text: str, terms: set[str]) -> Iterator[Hit]:
    for match in WORD.finditer(text):
        word = match[0] + (match[1] or "")
        for term in sorted(terms.intersection((stem_of(word), *inner_stems(word)))):
            yield Hit.inside(word, match.start(), term)
