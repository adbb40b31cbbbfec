"""Normalizes text for matching, and maps offsets back to the original text."""

import unicodedata
from collections.abc import Callable, Iterable
from typing import NamedTuple

# Ranges for a character class: scripts that put no spaces between words.
CHINESE_JAPANESE = "\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\U00020000-\U000323af"
SOUTHEAST_ASIAN = "\u0e01-\u0eff\u0f40-\u0fbc\u1000-\u109f\u1780-\u17dc"
UNSPACED = CHINESE_JAPANESE + SOUTHEAST_ASIAN

# Characters that NFKD leaves unchanged, or would turn into letters that join the previous word.
_REPLACEMENTS = {
    **dict(zip("øØłŁđĐðÐħĦı", "oOlLdDdDhHi", strict=True)),
    **{"æ": "ae", "Æ": "AE", "œ": "oe", "Œ": "OE", "ß": "ss", "ẞ": "SS", "−": "-"},
    **dict.fromkeys("’‘ʼ´`", "'"),
    **dict.fromkeys("™℠", " "),
    **dict.fromkeys("\u115f\u1160\u3164\uffa0\u0640", ""),
}


class Detection(NamedTuple):
    start: int
    end: int
    kind: str


class NormalizedText:
    """Text without accents or invisible characters, and with ASCII digits, dashes and spaces."""

    def __init__(self, typed: str) -> None:
        self.typed = typed
        if typed.isascii() and typed.isprintable() and "  " not in typed and "`" not in typed:
            self.text, self._origins = typed, list(range(len(typed) + 1))
            return
        characters: list[str] = []
        self._origins = []
        for position, original in enumerate(typed):
            for character in _normalize(original):
                if character != " " or characters[-1:] != [" "]:
                    characters.append(character)
                    self._origins.append(position)
        self.text = "".join(characters)
        self._origins.append(len(typed))

    def without(self, detections: Iterable[Detection]) -> str:
        """The original text with a space in place of each detection."""
        pieces, position = [], 0
        for start, end, _ in sorted(detections):
            pieces.append(self.typed[position : self._origins[start]])
            position = max(position, self._origins[end], self._origins[end - 1] + 1)
        return " ".join([*pieces, self.typed[position:]])


def normalized_lower(text: str) -> str:
    """Normalized text in lower case."""
    return text.translate(_LazyTable(_normalize)).casefold()


def fold_alphanumeric(text: str) -> str:
    """Only the letters and digits of the folded text."""
    return text.translate(_LazyTable(lambda char: "".join(filter(str.isalnum, _normalize(char).casefold()))))


def _normalize(character: str) -> str:
    if character in _REPLACEMENTS:
        return _REPLACEMENTS[character]
    return "".join(map(_normalize_part, unicodedata.normalize("NFKD", character)))


def _normalize_part(character: str) -> str:
    category = unicodedata.category(character)
    if character.isspace():
        return " "
    if category[0] == "M" or category in ("Cf", "Cc"):
        return ""
    if category == "Nd":
        return str(int(character))
    return "-" if category == "Pd" else _REPLACEMENTS.get(character, character)


class _LazyTable(dict[int, str | None]):
    """A table for str.translate that works out each character when it is first met."""

    def __init__(self, convert: Callable[[str], str]) -> None:
        self.convert = convert

    def __missing__(self, code: int) -> str | None:
        self[code] = self.convert(chr(code)) or None
        return self[code]
