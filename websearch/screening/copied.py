"""Runs of words copied from confidential text. Only letters and digits are compared."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate

from websearch.screening.text import CHINESE_JAPANESE, SOUTHEAST_ASIAN, UNSPACED, Detection, squash

RUN_WORDS = 12

# Where no spaces mark the words, length stands in: a word is 1.5 Chinese or Japanese characters,
# 3 Thai letters, or 4 letters of other text whose spaces were taken out.
_SHARES = {"word": 12, "chinese": 8, "thai": 4, "joined": 3}
_RUN = RUN_WORDS * _SHARES["word"]
_LETTER = rf"[^\W_{UNSPACED}]"
_PIECE = re.compile(
    rf"(?P<chinese>[{CHINESE_JAPANESE}])|(?P<thai>[{SOUTHEAST_ASIAN}])"
    rf"|(?P<word>{_LETTER}+(?:(?:'|(?<=\d)[.,](?=\d)){_LETTER}+)*)"
)
_JOINED_WORDS = re.compile(r"[^\W\d]{25}")


class ConfidentialTexts:
    def __init__(self, texts: Sequence[str]) -> None:
        self.texts = texts

    @cached_property
    def letters(self) -> str:
        """Worked out only for a query that is long enough to hold a run."""
        return "\n".join(map(squash, self.texts))

    def find(self, text: str) -> Iterator[Detection]:
        if not self.texts:
            return
        pieces = list(_pieces(text))
        folded = [squash(text[start:end]) for start, end, _ in pieces]
        totals = [0, *accumulate(share for _, _, share in pieces)]
        first = 0
        while (stop := bisect_left(totals, totals[first] + _RUN)) < len(totals):
            middle = (first + stop) // 2
            if "".join(folded[middle:stop]) not in self.letters:
                # Every run that starts up to the middle holds this half too.
                first = middle
            elif "".join(folded[first:stop]) in self.letters:
                yield Detection(pieces[first][0], pieces[stop - 1][1], "copied_text")
            first += 1


def _pieces(text: str) -> Iterator[tuple[int, int, int]]:
    """The start, end and share of a word of each piece that a run can start or end with."""
    for piece in _PIECE.finditer(text):
        if _JOINED_WORDS.search(piece[0]):
            yield from ((at, at + 1, _SHARES["joined"]) for at in range(*piece.span()))
        else:
            yield piece.start(), piece.end(), _SHARES[str(piece.lastgroup)]
