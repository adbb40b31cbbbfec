"""`fetch()`, the only way for an agent to read a page. It uses no allowance."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from core.threads import in_org
from documents.base import UnreadableDocument
from websearch.notices import SWITCH_PATH, SearchRefused
from websearch.policy import Policy, org_rules
from websearch.reading.pages import read_page
from websearch.search import SearchContext, SearchResult
from websearch.sites import Rules

MAX_URLS_PER_CALL = 5
MAX_TEXT = 20_000
TRUNCATION_NOTE = f"[The page was cut at {MAX_TEXT:,} characters.]"
PAGES_OFF = f"Reading web pages is off. An org admin can turn it on under {SWITCH_PATH}."


@dataclass(frozen=True, slots=True)
class FetchFailure:
    url: str
    reason: str


async def fetch(caller: SearchContext, urls: Sequence[str]) -> tuple[list[SearchResult], list[FetchFailure]]:
    """Reads the pages concurrently. Raises SearchRefused if Web Search or page reading is off."""
    rules = await in_org(caller.org_id, _rules_if_enabled) & caller.rules
    outcomes = await asyncio.gather(*(_read(url, rules, caller.org_id) for url in urls[:MAX_URLS_PER_CALL]))
    outcomes += [
        FetchFailure(url, f"One call reads {MAX_URLS_PER_CALL} addresses.")
        for url in urls[MAX_URLS_PER_CALL:]
    ]
    pages = [outcome for outcome in outcomes if isinstance(outcome, SearchResult)]
    failures = [outcome for outcome in outcomes if isinstance(outcome, FetchFailure)]
    return pages, failures


def _rules_if_enabled() -> Rules:
    policy = Policy.current()
    policy.require_on()
    if not policy.settings.read_pages:
        raise SearchRefused("search_off", PAGES_OFF)
    return org_rules()


async def _read(url: str, rules: Rules, org_id: UUID) -> SearchResult | FetchFailure:
    try:
        page = await read_page(url, rules, owner=org_id)
    except UnreadableDocument as error:
        return FetchFailure(url, str(error))
    text = page.document.text
    passages = (text,) if len(text) <= MAX_TEXT else (text[:MAX_TEXT], TRUNCATION_NOTE)
    return SearchResult(page.url, page.site, page.document.title, "", passages)
