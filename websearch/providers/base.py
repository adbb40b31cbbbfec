"""The interface that every search provider implements. Vendor JSON stays inside the adapters."""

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
# Total length of a result's passages. The last is truncated, or dropped if too little would remain.
MAX_TEXT = 3200
MIN_TRUNCATED_LENGTH = 200

# Matches a "<" that opens no common formatting tag: a page about code may really say "List<String>".
_NOT_MARKUP = re.compile(
    r"<(?!/?(?:a|b|br|div|em|i|img|mark|p|script|span|strong|style|sub|sup|u)(?:\s[^<>]*)?/?>)", re.I
)
_SETTING = re.compile(r"\b[A-Z]+(?:_[A-Z]+)+\b")


@dataclass(frozen=True, slots=True)
class Query:
    """All the data that may be sent to a provider."""

    text: str = field(repr=False)
    count: int
    only_sites: tuple[str, ...] = ()
    topic: Topic = "general"
    time_range: TimeRange | None = None
    depth: Depth = "basic"
    # One of `languages.LANGUAGES`, or "" if it is not known.
    language: str = ""

    def site_filter(self, limit: int, *, accepts_tlds: bool = False) -> tuple[str, ...]:
        """The allow list, or () if the provider cannot take all of it: a part would hide allowed sites."""
        supported = accepts_tlds or all("." in site for site in self.only_sites)
        return self.only_sites if supported and len(self.only_sites) <= limit else ()


@dataclass(frozen=True, slots=True)
class Hit:
    url: str
    title: str
    passages: tuple[str, ...]
    age: str = ""
    # Maps each model-written passage to every URL that its text may come from.
    passage_sources: Mapping[str, frozenset[str]] = field(default_factory=dict)


class ProviderError(Exception):
    """A notice code and a hint for the operator. Never the vendor's message, which can echo the query."""

    def __init__(self, code: str, hint: str = "", *, retry_after: float | None = None) -> None:
        super().__init__(code)
        self.code = code
        self.hint = hint
        self.retry_after = retry_after


def hint_for_admin(hint: str) -> str:
    """The hint without its sentences about settings, which only the operator can change."""
    sentences = re.split(r"(?<=\.) ", hint)
    return " ".join("Tell the operator." if _SETTING.search(each) else each for each in sentences)


class Provider(Protocol):
    async def search(self, query: Query, *, key: str) -> list[Hit]:
        """Best hit first; an empty list when nothing was found. Raises ProviderError."""
        ...


def plain_text(markup: object) -> str:
    if not isinstance(markup, str):
        return ""
    if "<" in markup:
        markup = nh3.clean(_NOT_MARKUP.sub("&lt;", one_line(markup)), tags=set())
    return one_line(html.unescape(markup))


def make_hit(*, url: object, title: object, passages: Iterable[object], age: object = "") -> Hit:
    """A plain-text hit from a vendor's fields, any of which may be missing or of another type."""
    texts, remaining = [], MAX_TEXT
    for text in dict.fromkeys(filter(None, map(plain_text, passages))):
        if remaining >= min(len(text), MIN_TRUNCATED_LENGTH):
            texts.append(shorten(text, remaining))
            remaining -= len(text)
    return Hit(
        url=url if isinstance(url, str) else "",
        title=plain_text(title)[:MAX_TITLE],
        passages=tuple(texts),
        age=plain_text(age)[:40],
    )
