"""Cleans untrusted text for storage and display."""

import re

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
