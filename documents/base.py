"""What every reader returns or raises."""

from dataclasses import dataclass

MAX_MEGABYTES = 20
MAX_BYTES = MAX_MEGABYTES * 1024 * 1024


class UnreadableDocument(Exception):
    """The text gives the cause and the cure, fit for a user."""


@dataclass(frozen=True, slots=True)
class DocumentText:
    title: str
    text: str
