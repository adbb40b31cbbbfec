"""What every reader returns or raises."""

from dataclasses import dataclass

MAX_MEGABYTES = 20
MAX_BYTES = MAX_MEGABYTES * 1024 * 1024


class UnreadableDocument(Exception):
    """The message is shown to the user. It says what went wrong and how to fix it."""


@dataclass(frozen=True, slots=True)
class DocumentText:
    title: str
    text: str
