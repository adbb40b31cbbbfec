"""Turns citation markers into Markdown footnotes, as a reply's source numbers mean nothing in a file."""

import re
from collections.abc import Callable
from datetime import date
from pathlib import PurePosixPath

from conversations.engine.citations import replace_markers
from conversations.engine.sources import Source
from core.text import escape_markdown

PROSE = ("", ".md", ".markdown", ".txt")

_DEFINITION = re.compile(r"^\[\^([0-9]{1,4})\]: (.*)$", re.M)
_REFERENCE = re.compile(r"\[\^([0-9]{1,4})\]")


def is_prose(path: str) -> bool:
    """In code or data, brackets are not citations."""
    return PurePosixPath(path).suffix.lower() in PROSE


def with_footnotes(text: str, *, before: str, source: Callable[[int], Source | None], today: date) -> str:
    """`before` is the file's old content. Its lines, and its footnotes still in use, are left unchanged."""
    written = {int(number): note.strip() for number, note in _DEFINITION.findall(text)}
    notes = {int(number): note.strip() for number, note in _DEFINITION.findall(before)} | written
    old_lines, old_notes = set(before.splitlines()), set(notes)

    def footnote(cited: Source) -> int:
        where = f"<{cited.url}>" if cited.url else "the agent's own knowledge"
        start = f"{escape_markdown(cited.title)}, {where}"
        number = next((n for n, note in notes.items() if (where if cited.url else start) in note), None)
        if number is None:
            number = max(notes, default=0) + 1
            notes[number] = f"{start}, retrieved {today:%Y-%m-%d}."
        return number

    def replace(marker: str, numbers: list[int], line: str) -> str | None:
        if line in old_lines or (marker.startswith("[^") and old_notes.issuperset(numbers)):
            return None
        cited = [each for each in map(source, numbers) if each]
        # Not a citation if the reply has no sources, or if the file already had these brackets.
        if not cited and (source(1) is None or marker in before):
            return None
        return "".join(f"[^{number}]" for number in dict.fromkeys(map(footnote, cited)))

    text = replace_markers(text, replace)
    missing = sorted({int(number) for number in _REFERENCE.findall(text)} & (notes.keys() - written.keys()))
    if not missing:
        return text
    body = text.rstrip("\n")
    gap = "\n" if _DEFINITION.match(body.rpartition("\n")[2]) else "\n\n"
    return body + gap + "".join(f"[^{number}]: {notes[number]}\n" for number in missing)
