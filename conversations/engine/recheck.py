"""Reads a reply's cited pages again, to say whether each quotation is still there."""

import asyncio
from typing import Any
from uuid import UUID

from django.utils import timezone

from conversations.claims.passage import closest_excerpt
from conversations.claims.source import Comparison, IndexedSource
from conversations.engine import snapshots, store
from conversations.models import Check, Reply
from core.threads import compute, in_org
from documents.index import DocumentIndex
from documents.quoting import find_quotation, parts_of
from websearch.fetch import MAX_URLS_PER_CALL, FetchedPage, FetchFailure, PageCache, fetch
from websearch.notices import SearchRefused
from websearch.search import SearchContext
from websearch.sites import Rules

WAIT_SECONDS = 0.5


async def recheck(org_id: UUID, reply_id: UUID, pages: PageCache | None = None) -> None:
    """`pages` are those that have just been read, and need no second download."""
    fields: dict[str, Any] = {}
    try:
        # The second reader, perhaps in another process, may yet choose other quotations.
        while (reply := await in_org(org_id, _load, reply_id)) and reply.check_status == Check.PENDING:  # noqa: ASYNC110
            await asyncio.sleep(WAIT_SECONDS)
        if reply:
            turns = asyncio.Semaphore(MAX_URLS_PER_CALL)
            await asyncio.gather(
                *(
                    _recheck(reply, each, turns, pages or PageCache())
                    for each in reply.sources
                    if each["kind"] == "web"
                )
            )
            fields = {"claims": reply.claims, "sources": reply.sources, "rechecked_at": timezone.now()}
    finally:
        await in_org(org_id, store.finish_recheck, reply_id, fields)


def _load(reply_id: UUID) -> Reply | None:
    reply = Reply.objects.select_related("agent", "message__conversation").filter(id=reply_id).first()
    return store.fail_if_abandoned(reply) if reply else None


async def _recheck(reply: Reply, source: dict[str, Any], turns: asyncio.Semaphore, pages: PageCache) -> None:
    claims = [each for each in reply.claims if each["passage"] and each["passage_source"] == source["number"]]
    async with turns:
        page = await _read(reply, source["url"], pages)
        if isinstance(page, FetchFailure):
            outcomes = [{"now": "unreachable", "now_detail": page.reason} for _ in claims]
        else:
            quotations = [claim["passage"] for claim in claims]
            outcomes = await compute(reply.org_id, page.document.length, _look_for, quotations, page.document)
            source["snapshot"] = source.get("snapshot") or await in_org(reply.org_id, _keep, reply, page)
    for claim, outcome in zip(claims, outcomes, strict=True):
        claim |= outcome


async def _read(reply: Reply, url: str, cache: PageCache) -> FetchedPage | FetchFailure:
    caller = SearchContext(reply.org_id, rules=reply.agent.rules if reply.agent else Rules())
    try:
        pages, failures = await fetch(caller, [url], cache)
    except SearchRefused as refused:
        return FetchFailure(url, refused.notice.detail)
    return pages[0] if pages else failures[0]


def _keep(reply: Reply, page: FetchedPage) -> dict[str, str] | None:
    return snapshots.keep(reply, page) | {"by": "recheck"} if snapshots.are_kept(reply) else None


def _look_for(quotations: list[str], document: DocumentIndex) -> list[dict[str, str]]:
    text, outcomes = document.text, []
    for quotation in quotations:
        if all(find_quotation(part, text) for part in parts_of(quotation)):
            outcomes.append({"now": "present", "now_detail": ""})
        else:
            nearest = IndexedSource("", [passage.text for passage in document.matches(quotation)[:3]])
            instead = closest_excerpt(Comparison(quotation, [nearest])).text
            outcomes.append({"now": "missing", "now_detail": instead})
    return outcomes
