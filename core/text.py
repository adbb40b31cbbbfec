"""Cleans and formats text for storage and display."""

import re
from collections.abc import Iterable
from itertools import groupby

# PostgreSQL stores no NUL, and UTF-8 has no lone surrogates. The other controls can drive a terminal.
_UNSTORABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_MARKDOWN = re.compile(r"[\\`*_\[\]<>]")


def storable(text: str) -> str:
    return _UNSTORABLE.sub("", text)


def one_line(text: str) -> str:
    return storable(" ".join(text.split()))


def shorten(text: str, limit: int) -> str:
    """At most `limit` characters, cut between words where there are any."""
    if len(text) <= limit:
        return text
    return text[: limit - 1].rsplit(" ", 1)[0] + "…"


def escape_markdown(text: str) -> str:
    """For a title inside a line of Markdown."""
    return _MARKDOWN.sub(r"\\\g<0>", text)


def number_ranges(numbers: Iterable[int]) -> str:
    """Such as "1, 3 and 5 to 9"."""
    parts = []
    for _, pairs in groupby(enumerate(sorted(set(numbers))), key=lambda pair: pair[1] - pair[0]):
        run = [str(number) for _, number in pairs]
        parts += [f"{run[0]} to {run[-1]}"] if len(run) > 2 else run
    if len(parts) < 2:
        return "".join(parts)
    return f"{', '.join(parts[:-1])} and {parts[-1]}"
