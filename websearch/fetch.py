"""`fetch()`, the only way for an agent to read a page. It uses no allowance."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from uuid import UUID

from django.utils import timezone

from core.threads import compute, in_org
from documents.base import UnreadableDocument
from documents.index import DocumentIndex
from websearch.notices import SWITCH_PATH, SearchRefused
from websearch.policy import Policy, org_rules
from websearch.reading.pages import read_page
from websearch.search import SearchContext
from websearch.sites import Rules

MAX_URLS_PER_CALL = 5
# In characters. Once a message's pages have this many, no more are downloaded.
MAX_CACHED = 60_000_000
PAGES_OFF = f"Reading web pages is off. An org admin can turn it on under {SWITCH_PATH}."


@dataclass(frozen=True, slots=True)
class FetchedPage:
    url: str
    site: str
    title: str
    document: DocumentIndex
    # Every host on the way to it.
    hosts: tuple[str, ...]
    read_at: datetime
    # It comes from a snapshot, not from a download.
    is_kept: bool = False

    @property
    def fragment(self) -> str:
        return self.url.partition("#")[2]


@dataclass(frozen=True, slots=True)
class FetchFailure:
    url: str
    reason: str


def without_fragment(url: str) -> str:
    return url.partition("#")[0]


class PageCache:
    """The pages that were read for one message, so that each is downloaded and parsed once."""

    def __init__(self) -> None:
        self._pages: dict[str, FetchedPage] = {}
        self._locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._size = 0

    def get(self, url: str) -> FetchedPage | None:
        return self._pages.get(without_fragment(url))

    def add(self, page: FetchedPage) -> None:
        self._size += page.document.length
        self._pages.setdefault(without_fragment(page.url), page)

    def forget(self, url: str) -> None:
        self._pages.pop(without_fragment(url), None)

    async def read(self, url: str, rules: Rules, org_id: UUID) -> FetchedPage:
        address, _, fragment = url.partition("#")
        async with self._locks[address]:
            if address not in self._pages:
                self._pages[address] = await self._download(address, rules, org_id)
                self.add(self._pages[address])
            page = self._pages[address]
        # Another agent, with other site lists, may have downloaded it.
        if not rules.allows_all(page.hosts):
            raise UnreadableDocument("The address is excluded by the site rules.")
        return replace(page, url=f"{without_fragment(page.url)}#{fragment}") if fragment else page

    async def _download(self, url: str, rules: Rules, org_id: UUID) -> FetchedPage:
        if self._size >= MAX_CACHED:
            raise UnreadableDocument(f"The pages read for one message can have {MAX_CACHED:,} characters.")
        page = await read_page(url, rules, owner=org_id)
        size = sum(map(len, page.document.pages))
        index = await compute(org_id, size // 10, DocumentIndex.of, page.document)
        return FetchedPage(page.url, page.site, page.document.title, index, page.hosts, timezone.now())


async def fetch(
    caller: SearchContext, urls: Sequence[str], cache: PageCache
) -> tuple[list[FetchedPage], list[FetchFailure]]:
    """Reads the pages concurrently. Raises SearchRefused if Web Search or page reading is off."""
    rules = await in_org(caller.org_id, rules_if_enabled) & caller.rules

    async def read(url: str) -> FetchedPage | FetchFailure:
        try:
            return await cache.read(url, rules, caller.org_id)
        except UnreadableDocument as error:
            return FetchFailure(url, str(error))

    outcomes = await asyncio.gather(*map(read, urls[:MAX_URLS_PER_CALL]))
    outcomes += [
        FetchFailure(url, f"One call reads {MAX_URLS_PER_CALL} addresses.")
        for url in urls[MAX_URLS_PER_CALL:]
    ]
    pages = [outcome for outcome in outcomes if isinstance(outcome, FetchedPage)]
    failures = [outcome for outcome in outcomes if isinstance(outcome, FetchFailure)]
    return pages, failures


def rules_if_enabled() -> Rules:
    policy = Policy.current()
    policy.require_on()
    if not policy.settings.read_pages:
        raise SearchRefused("search_off", PAGES_OFF)
    return org_rules()
