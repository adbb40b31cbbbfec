"""An organization's private terms, as whole words, however they are spelled or spaced."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate

from websearch.screening.text import UNSPACED, Detection, fold_alphanumeric

# Korean endings join the noun, so a term may end after any syllable.
_SYLLABLE = "[\u1100-\u115e][\u1161-\u11ff]*"
_WORD = re.compile(rf"[{UNSPACED}]|{_SYLLABLE}|[^\W_{UNSPACED}\u1100-\u115e]+")
_POSSESSIVE = re.compile(r"(?<=\w)['’]s\b", re.I)
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})


def find(text: str, terms: Sequence[str]) -> Iterator[Detection]:
    if not terms:
        return
    spellings, lengths = _index(tuple(terms))
    # Match as written (Macy's finds Macys), then without possessives (Falcon's Nest finds Falcon Nest).
    for variant in dict.fromkeys([text, _POSSESSIVE.sub("  ", text)]):
        words = list(_WORD.finditer(variant))
        folded = [word[0].casefold() for word in words]
        letters = "".join(folded)
        offsets = [0, *accumulate(map(len, folded))]
        word_ending_at = dict(zip(offsets[1:], words, strict=True))
        for word, start in zip(words, offsets, strict=False):
            for length in lengths.get(letters[start], ()):
                last = word_ending_at.get(start + length)
                if last and letters[start : start + length] in spellings:
                    end = (_POSSESSIVE.match(text, last.end()) or last).end()
                    yield Detection(word.start(), end, "private_term")


@lru_cache(maxsize=32)
def _index(terms: tuple[str, ...]) -> tuple[set[str], dict[str, set[int]]]:
    """Every spelling of the terms, and the lengths of those that start with each letter."""
    written = {unicodedata.normalize("NFC", term).lower() for term in terms}
    written |= {_POSSESSIVE.sub("", term) for term in written}
    written |= {term.translate(_UMLAUTS) for term in written}
    spellings = set(map(fold_alphanumeric, written)) - {""}
    lengths: dict[str, set[int]] = {}
    for spelling in spellings:
        lengths.setdefault(spelling[0], set()).add(len(spelling))
    return spellings, lengths
