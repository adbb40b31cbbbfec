"""The words that a text is found by, and where typed words are in a text.

They are whole words rather than stems, because what is still being typed has no stem yet.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain

from documents.excerpts import Hit
from documents.words import WORD, fold, inner_stems, stem_of, without_arabic_article

MAX_TERMS = 12
# Only this many, the last words, also match longer ones, which costs the index far more.
MAX_PREFIXES = 2
# Shorter words match only whole: they start too many others.
SHORTEST_PREFIX, SHORTEST_LAST_PREFIX = 4, 2

# Unicode counts these apostrophes as letters, and these letters as having no accent.
_APOSTROPHE = re.compile("[ʹʻʼʽꞌ]")
_PLAIN_LETTERS = str.maketrans(dict(zip("øłđħŧıґ", "oldhtiг", strict=True)) | {"æ": "ae", "œ": "oe"})
# Thai has so few letters that a long text has most pairs of them.
_THAI_RUN = re.compile("(?=([\u0e01-\u0e5b]{4}))")
# From Hebrew on, scripts join articles and particles to a word, or have no spaces.
_FIRST_JOINING_LETTER = "\u05d0"
_BLOCK = re.compile(r".{1,1000}(?:\s|\Z)|.{1000}", re.S)


def terms_of(text: str) -> list[str]:
    """Each once. They hold no space and no ASCII punctuation, so none is syntax to an index."""
    pieces = " ".join(dict.fromkeys(text.split()))
    words = dict.fromkeys(word for _, word in _words(pieces))
    return list(dict.fromkeys(chain.from_iterable(map(_forms, words))))


class Query:
    def __init__(self, typed: str) -> None:
        words = [word for _, word in sorted(_words(typed))]
        runs = _THAI_RUN.findall(typed)
        words = [word for word in words if not any(word != run and word in run for run in runs)]
        terms = list(filter(None, map(_plain, words)))[:MAX_TERMS]
        # For each term, whether it also matches a longer word.
        self.terms = {term: len(term) >= SHORTEST_PREFIX and term in terms[-MAX_PREFIXES:] for term in terms}
        if terms:
            self.terms[terms[-1]] = len(terms[-1]) >= SHORTEST_LAST_PREFIX
        self._starts = tuple(self.terms)

    def hits(self, text: str) -> Iterator[Hit]:
        for start, word in _words(text):
            for form in _forms(word):
                if form.startswith(self._starts):
                    yield from (Hit.inside(word, start, term) for term in self._terms_matching(form))

    def best_hits(self, text: str) -> list[Hit]:
        """Those of the first block that has most of the terms."""
        best: list[Hit] = []
        most = 0
        for block in _BLOCK.finditer(text):
            # Far cheaper than splitting the block into words.
            plain = block[0].lower() if block[0].isascii() else _plain(block[0])
            if sum(term in plain for term in self.terms) <= most:
                continue
            hits = [hit.moved_by(block.start()) for hit in self.hits(block[0])]
            if (count := len({hit.term for hit in hits})) > most:
                best, most = hits, count
            if most == len(self.terms):
                break
        return best

    def _terms_matching(self, form: str) -> list[str]:
        return [
            term
            for term, is_prefix in self.terms.items()
            if form == term or (is_prefix and form.startswith(term))
        ]


def _words(text: str) -> Iterator[tuple[int, str]]:
    for match in WORD.finditer(_APOSTROPHE.sub("'", text)):
        yield match.start(), match[0] + (match[1] or "")
    for match in _THAI_RUN.finditer(text):
        yield match.start(), match[1]


def _plain(word: str) -> str:
    return fold(word).translate(_PLAIN_LETTERS)


@lru_cache(maxsize=50_000)
def _forms(word: str) -> tuple[str, ...]:
    plain = _plain(word)
    if plain < _FIRST_JOINING_LETTER:
        return (plain,) if plain else ()
    bare = without_arabic_article(plain)
    inner = (bare, f"ال{bare}" if bare != plain else "", stem_of(word), *inner_stems(word))
    return tuple(dict.fromkeys(filter(None, (plain, *inner))))
