"""An organization's private terms, as whole words, however they are spelled or spaced."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from websearch.screening.text import UNSPACED, Detection, fold_alphanumeric, normalized_lower

# Korean endings join the noun, so a term may end after any syllable.
_SYLLABLE = "[\u1100-\u115e][\u1161-\u11ff]*"
_WORD = re.compile(rf"[{UNSPACED}]|{_SYLLABLE}|[^\W_{UNSPACED}\u1100-\u115e]+")
_SPACED_LETTER = re.compile(rf"[^\W{UNSPACED}]")
_POSSESSIVE = re.compile(r"(?<=[\w+#])['’]s\b", re.I)
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})

# Without its signs, C++ or .NET is another word. Yahoo! and Procter & Gamble are not.
_NAMING_SIGNS = re.compile(r"^\.(?=\w)|(?<=\w)[+#]++(?!\w)")
# A short term needs every sign but plain punctuation, or AT&T would match the start of "at T-Mobile".
_SHORT_TERM_SIGNS = re.compile(r"^\.(?=\w)|(?<=\w) ?[&+#*/!]+")
_SHORT_TERM = 3


class _Signs(NamedTuple):
    """The signs that have to stand before, among and after a term's letters."""

    before: str
    among: str
    after: str

    @classmethod
    def of(cls, term: str) -> "_Signs":
        pattern = _SHORT_TERM_SIGNS if len(fold_alphanumeric(term)) <= _SHORT_TERM else _NAMING_SIGNS
        before = among = after = ""
        for sign in pattern.finditer(term):
            if sign.start() == 0:
                before = sign[0]
            elif sign.end() == len(term):
                after = sign[0]
            else:
                among += sign[0].strip()
        return cls(before, among, after)

    def span_in(self, text: str, start: int, end: int) -> tuple[int, int] | None:
        """The letters from `start` to `end` with these signs, or None if the text lacks them."""
        first = start - len(self.before)
        # The ending of example.net is not .NET.
        starts_word = not (self.before and _SPACED_LETTER.match(text[:first][-1:]))
        has_ends = text.endswith(self.before, 0, start) and text.startswith(self.after, end)
        if starts_word and has_ends and self.among in re.sub(r"[\w ]", "", text[start:end]):
            return first, end + len(self.after)
        return None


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
                if last and (signs := spellings.get(letters[start : start + length])):
                    yield from _with_signs(text, word.start(), last.end(), signs)


def _with_signs(text: str, start: int, end: int, signs: set[_Signs]) -> Iterator[Detection]:
    for first, stop in filter(None, (each.span_in(text, start, end) for each in signs)):
        possessive = _POSSESSIVE.match(text, stop)
        yield Detection(first, possessive.end() if possessive else stop, "private_term")


@lru_cache(maxsize=32)
def _index(terms: tuple[str, ...]) -> tuple[dict[str, set[_Signs]], dict[str, set[int]]]:
    """Every spelling of the terms with the signs it needs, and the spellings' lengths by first letter."""
    written = {unicodedata.normalize("NFC", term).lower() for term in terms}
    written |= {_POSSESSIVE.sub("", term) for term in written}
    written |= {term.translate(_UMLAUTS) for term in written}
    spellings: dict[str, set[_Signs]] = {}
    lengths: dict[str, set[int]] = {}
    for term in written:
        if spelling := fold_alphanumeric(term):
            spellings.setdefault(spelling, set()).add(_Signs.of(normalized_lower(term).strip()))
            lengths.setdefault(spelling[0], set()).add(len(spelling))
    return spellings, lengths
