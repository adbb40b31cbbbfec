"""Finds a quotation in a text. Case, spacing and the style of quotation marks and dashes may differ."""

import re

from documents.sentences import Span

MAX_QUOTATION = 2000

_OMISSION = re.compile(r"\[?(?:…|\.\.\.)\]?")
# A word of a script that has spaces, or any other single character.
_LETTER = r"[^\W_\u0e00-\u0e7f\u3000-\U0010ffff]"
_PIECE = re.compile(rf"(?P<word>{_LETTER}+)|[^\s|*#_]")
_GAP = r"[\s|*#_]"
# "Allowed" is not in "disallowed", nor 45 in 145 or 45.5.
_INSIDE = re.compile(rf"(?<={_LETTER}){_LETTER}|(?<=\d)[.,]\d|(?<=\d[.,])\d")
_ALIKE = {mark: f"[{marks}]" for marks in ("'\"‘’“”„«»", "-‐‑–—−") for mark in marks}


def find_quotation(quotation: str, text: str, start: int = 0) -> Span | None:
    """From its first part to its last, if every part between its ellipses is there, in order."""
    spans: list[Span] = []
    for part in _OMISSION.split(quotation[:MAX_QUOTATION]):
        if pattern := _pattern(part):
            found = re.compile(pattern, re.I).finditer(text, spans[-1][1] if spans else start)
            whole = (each.span() for each in found if not any(_INSIDE.match(text, at) for at in each.span()))
            if not (span := next(whole, None)):
                return None
            spans.append(span)
    return (spans[0][0], spans[-1][1]) if spans else None


def parts_of(quotation: str) -> list[str]:
    return [part for part in map(str.strip, _OMISSION.split(quotation)) if any(map(str.isalnum, part))]


def _pattern(part: str) -> str:
    pattern, follows_word = "", False
    for piece in _PIECE.finditer(part):
        gap = "" if not pattern else f"{_GAP}++" if follows_word and piece["word"] else f"{_GAP}*+"
        pattern += gap + _ALIKE.get(piece[0], re.escape(piece[0]))
        follows_word = bool(piece["word"])
    return pattern
