"""Turns citation markers into Markdown footnotes, as a reply's source numbers mean nothing in a file."""

import re
from collections.abc import Callable, Collection
from datetime import date
from pathlib import PurePosixPath

from conversations.engine.markers import (
    is_index,
    markers_in,
    numbers_of,
    outside_code,
    stored_markers,
    substitute,
)
from conversations.engine.sources import Source
from core.text import escape_markdown
from projects.footnotes import NOT_A_SOURCE

PROSE = ("", ".md", ".markdown", ".txt")
_DEFINITION = re.compile(r"^\[\^([0-9]{1,4})\]: (.*)$", re.M)
_REFERENCE = re.compile(r"\[\^([0-9]{1,4})\]")
# Anything that is shown as a footnote's text, also in a quotation or a list.
_ANY_DEFINITION = re.compile(
    r"^(?P<head>[ \t>*+\d.)-]{0,20}\\?\[\^(?P<label>[\w-]{1,40})\\?\]:) *(?P<note>.*)", re.M
)

_WITHOUT_ADDRESS = {
    "knowledge": "the agent's own knowledge",
    "attachment": "an attached file",
    "file": "a file of the project",
}

SourceOf = Callable[[int], Source | None]


def is_prose(path: str) -> bool:
    """In code or data, brackets are not citations."""
    return PurePosixPath(path).suffix.lower() in PROSE


def file_with_footnotes(
    text: str, *, before: str, read: Collection[str], source: SourceOf, today: date
) -> str:
    """For what an agent writes. `before` is the file's old content, and `read` that of others it read."""
    text = _mark_own_definitions(text, [before, *read])
    markers = markers_in(text)
    uses_strict = any(marker["strict"] for marker in markers)
    defined = {match["label"] for content in (text, before) for match in _ANY_DEFINITION.finditer(content)}
    copied = {marker["marker"] for content in (before, *read) for marker in markers_in(content)}

    citations: list[re.Match[str]] = []
    for marker in markers:
        start, end = marker.span("marker")
        is_footnote = marker["marker"].startswith("[^") and marker["plain"] in defined
        is_list = len(numbers_of(marker)) > 1
        is_text = uses_strict or is_footnote or is_list or marker["marker"] in copied
        follows_citation = bool(citations) and citations[-1].end() == start
        if text[start] == "[" and not follows_citation:
            is_text |= is_index(text[max(start - 40, 0) : start], text[end : end + 2])
        if marker["strict"] or (not is_text and all(map(source, numbers_of(marker)))):
            citations.append(marker)
    return _with_footnotes(text, citations, before, source, today)


def reply_with_footnotes(text: str, *, source: SourceOf, today: date) -> str:
    """For a reply's stored text, in which each [n] is a citation."""
    text = _mark_own_definitions(text, [])
    citations = [marker for marker, number in stored_markers(text) if source(number)]
    return _with_footnotes(text, citations, "", source, today)


def _mark_own_definitions(text: str, files: list[str]) -> str:
    """Only Citewell writes a source's footnote. One that the model wrote must not pass for it."""
    known = {match["note"].strip() for content in files for match in _ANY_DEFINITION.finditer(content)}
    own = [
        match
        for match in _ANY_DEFINITION.finditer(text)
        if match["note"].strip() not in known and not match["note"].startswith(NOT_A_SOURCE)
    ]
    return substitute(text, outside_code(text, own), lambda m: f"{m['head']} {NOT_A_SOURCE} {m['note']}")


def _with_footnotes(
    text: str, citations: list[re.Match[str]], before: str, source: SourceOf, today: date
) -> str:
    written = {int(number): note.strip() for number, note in _DEFINITION.findall(text)}
    notes = {int(number): note.strip() for number, note in _DEFINITION.findall(before)} | written
    # A reference that is left as it was must not come to point at a new footnote.
    in_use = max(map(int, _REFERENCE.findall(substitute(text, citations, lambda _: ""))), default=0)

    def footnote(cited: Source) -> int:
        where = f"<{cited.url}>" if cited.url else _WITHOUT_ADDRESS[cited.kind]
        start = f"{escape_markdown(cited.title)}, {where}"
        for number, note in notes.items():
            if (where if cited.url else start) in note and not note.startswith(NOT_A_SOURCE):
                return number
        number = max([in_use, *notes]) + 1
        notes[number] = f"{start}, retrieved {today:%Y-%m-%d}."
        return number

    def replace(marker: re.Match[str]) -> str:
        cited = filter(None, map(source, numbers_of(marker)))
        page = f" ({marker['page']})" if marker["page"] else ""
        return "".join(f"[^{number}]" for number in dict.fromkeys(map(footnote, cited))) + page

    text = substitute(text, citations, replace)
    missing = sorted({int(number) for number in _REFERENCE.findall(text)} & (notes.keys() - written.keys()))
    if not missing:
        return text
    body = text.rstrip("\n")
    gap = "\n" if _DEFINITION.match(body.rpartition("\n")[2]) else "\n\n"
    return body + gap + "".join(f"[^{number}]: {notes[number]}\n" for number in missing)
