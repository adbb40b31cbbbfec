"""Cutting a text into passages, and the words by which they are found."""

import re
import unicodedata
from collections.abc import Iterator

SIZE = 900

_WORD = re.compile(
    r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+|[^\W_\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]{1,40}"
)
_ACCENT = re.compile("[\u0300-\u036f]")
_SENTENCE = re.compile(rf"(?s).{{1,{SIZE}}}(?:\Z|(?<=[.!?])\s+|(?<=[。！？]))|.{{1,{SIZE}}}\s|.{{1,{SIZE}}}")


def split(text: str) -> Iterator[str]:
    """Whole lines where they fit, else whole sentences. A Markdown heading starts a new passage."""
    passage = ""
    for line in filter(str.strip, text.splitlines()):
        for piece in _SENTENCE.findall(line):
            if passage and (
                len(passage) + len(piece) > SIZE or (piece.startswith("#") and len(passage) > 100)
            ):
                yield passage.strip()
                passage = ""
            passage += piece
        passage += "\n"
    if passage.strip():
        yield passage.strip()


def words(text: str) -> list[str]:
    """Without case or accents. Scripts that have no spaces give overlapping pairs of characters."""
    plain = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text))).casefold()
    found = []
    for word in _WORD.findall(plain):
        is_unspaced = "\u3040" <= word[0] <= "\ud7af" and len(word) > 2
        found += [word[i : i + 2] for i in range(len(word) - 1)] if is_unspaced else [word]
    return found
