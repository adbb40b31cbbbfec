"""What every reader returns or raises."""

from collections.abc import Mapping
from dataclasses import dataclass, field

MAX_MEGABYTES = 50
MAX_BYTES = MAX_MEGABYTES * 1024 * 1024
MAX_PAGES = 2000


class UnreadableDocument(Exception):
    """The message is shown to the user. It says what went wrong and how to fix it."""


class PageMoved(Exception):
    """A downloaded page only forwards to `url`, with a meta refresh."""

    def __init__(self, url: str) -> None:
        self.url = url


def check_page_count(count: int) -> None:
    if count > MAX_PAGES:
        raise UnreadableDocument(f"The file has {count:,} pages. Split it into parts of {MAX_PAGES:,}.")


@dataclass(frozen=True, slots=True)
class DocumentText:
    """A heading is a line that starts with `#`. A table is a run of `| a | b |` lines, its heading first."""

    title: str
    # One text for each page, also for an empty one. A document without pages has a single text.
    pages: tuple[str, ...]
    has_pages: bool = False
    # What could not be read, in whole sentences, for the model and the reader.
    unread: str = ""
    # Where in `text` each `#fragment` of a web page leads.
    anchors: Mapping[str, int] = field(default_factory=dict)

    @property
    def text(self) -> str:
        return "\n\n".join(filter(None, self.pages))
