"""Runs of words copied from confidential text. Only letters and digits are compared."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import accumulate

from websearch.screening.text import CHINESE_JAPANESE, SOUTHEAST_ASIAN, UNSPACED, Detection, fold_alphanumeric

RUN_WORDS = 12

# Where no spaces mark the words, length stands in: a word is 1.5 Chinese or Japanese characters,
# 3 Thai letters, or 4 letters of other text whose spaces were taken out.
_WEIGHTS = {"word": 12, "chinese": 8, "thai": 4, "joined": 3}
_RUN_WEIGHT = RUN_WORDS * _WEIGHTS["word"]
_LETTER = rf"[^\W_{UNSPACED}]"
_PIECE = re.compile(
    rf"(?P<chinese>[{CHINESE_JAPANESE}])|(?P<thai>[{SOUTHEAST_ASIAN}])"
    rf"|(?P<word>{_LETTER}+(?:(?:'|(?<=\d)[.,](?=\d)){_LETTER}+)*)"
)
_JOINED_WORDS = re.compile(r"[^\W\d]{25}")
# Other threads get their turn between chunks of this many characters.
_CHUNK = 100_000


class ConfidentialTexts:
    """The texts of files, attachments and knowledge that no query may copy from."""

    def __init__(self, texts: Iterable[str] = ()) -> None:
        # The letters of each. Computed when first needed: most queries are too short to hold a run.
        self._letters: dict[str, str | None] = dict.fromkeys(texts)

    def add(self, text: str) -> None:
        self._letters.setdefault(text)

    def _has(self, letters: str) -> bool:
        return any(letters in self._letters_of(text) for text in list(self._letters))

    def _letters_of(self, text: str) -> str:
        if (letters := self._letters[text]) is None:
            chunks = (text[start : start + _CHUNK] for start in range(0, len(text), _CHUNK))
            letters = self._letters[text] = "".join(map(fold_alphanumeric, chunks))
        return letters

    def find(self, text: str) -> Iterator[Detection]:
        if not self._letters:
            return
        pieces = list(_pieces(text))
        folded = [fold_alphanumeric(text[start:end]) for start, end, _ in pieces]
        totals = [0, *accumulate(weight for _, _, weight in pieces)]
        first = 0
        while (stop := bisect_left(totals, totals[first] + _RUN_WEIGHT)) < len(totals):
            middle = (first + stop) // 2
            if not self._has("".join(folded[middle:stop])):
                # Skip ahead: every run that starts at or before `middle` contains this unmatched half.
                first = middle
            elif self._has("".join(folded[first:stop])):
                yield Detection(pieces[first][0], pieces[stop - 1][1], "copied_text")
            first += 1


def _pieces(text: str) -> Iterator[tuple[int, int, int]]:
    """(start, end, weight) of each word or character at which a run can start or end."""
    for piece in _PIECE.finditer(text):
        if _JOINED_WORDS.search(piece[0]):
            yield from ((index, index + 1, _WEIGHTS["joined"]) for index in range(*piece.span()))
        else:
            yield piece.start(), piece.end(), _WEIGHTS[str(piece.lastgroup)]
