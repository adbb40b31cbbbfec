"""What every search provider takes and gives. Vendor JSON stops at the adapters."""

import html
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal, Protocol

import nh3

from core.text import one_line, shorten

Topic = Literal["general", "news", "finance"]
TimeRange = Literal["day", "week", "month", "year"]
Depth = Literal["basic", "advanced"]

MAX_TITLE = 200
# For all of one result's passages together. The last is cut, unless too little of it would be left.
MAX_TEXT = 3200
SHORTEST_CUT = 200

# Only what a provider marks text up with. A page about code may really say "List<String>".
_NOT_MARKUP = re.compile(
    r"<(?!/?(?:a|b|br|div|em|i|img|mark|p|script|span|strong|style|sub|sup|u)(?:\s[^<>]*)?/?>)", re.I
)


@dataclass(frozen=True, slots=True)
class Query:
    """Everything that may leave for a provider."""

    text: str = field(repr=False)
    count: int
    only_sites: tuple[str, ...] = ()
    topic: Topic = "general"
    time_range: TimeRange | None = None
    depth: Depth = "basic"

    def sites_up_to(self, limit: int, *, endings: bool = False) -> tuple[str, ...]:
        """The allow list if the provider takes all of it, else none: a part would hide allowed sites."""
        taken = endings or all("." in site for site in self.only_sites)
        return self.only_sites if taken and len(self.only_sites) <= limit else ()


@dataclass(frozen=True, slots=True)
class Hit:
    url: str
    title: str
    passages: tuple[str, ...]
    age: str = ""
    # For a passage that a model wrote: every address whose words it may hold.
    drawn_from: Mapping[str, frozenset[str]] = field(default_factory=dict)


class ProviderError(Exception):
    """Carries a notice code and a hint for the admin, never the vendor's words: they can echo the query."""

    def __init__(self, code: str, hint: str = "", *, retry_after: float | None = None) -> None:
        super().__init__(code)
        self.code = code
        self.hint = hint
        self.retry_after = retry_after


class Provider(Protocol):
    async def search(self, query: Query, *, key: str) -> list[Hit]:
        """Best hit first; an empty list when nothing was found. Raises ProviderError."""
        ...


def plain(markup: object) -> str:
    if not isinstance(markup, str):
        return ""
    if "<" in markup:
        markup = nh3.clean(_NOT_MARKUP.sub("&lt;", one_line(markup)), tags=set())
    return one_line(html.unescape(markup))


def make_hit(*, url: object, title: object, passages: Iterable[object], age: object = "") -> Hit:
    """A plain-text hit from a vendor's fields, any of which may be missing or of another type."""
    texts, room = [], MAX_TEXT
    for text in dict.fromkeys(filter(None, map(plain, passages))):
        if room >= min(len(text), SHORTEST_CUT):
            texts.append(shorten(text, room))
            room -= len(text)
    return Hit(
        url=url if isinstance(url, str) else "",
        title=plain(title)[:MAX_TITLE],
        passages=tuple(texts),
        age=plain(age)[:40],
    )
