"""`search()`, the entry point for web searches: policy, screening, allowance and the provider call."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Coroutine
from dataclasses import asdict, dataclass, field
from typing import Any, TypeVar
from uuid import UUID

from billing import allowance, tallies
from billing.models import Tally
from core import metrics
from core.addresses import MAX_URL, Address, parse_address
from core.text import one_line
from core.threads import in_org
from websearch.keys import find_key
from websearch.languages import guess_language
from websearch.models import KeptQuery
from websearch.notices import Notice, SearchRefused
from websearch.policy import Policy, org_rules
from websearch.providers import SearchService
from websearch.providers.base import Depth, Hit, ProviderError, Query, TimeRange, Topic, hint_for_admin
from websearch.providers.http import CallSpacer, in_flight
from websearch.screening import KINDS, is_private_site, screen
from websearch.screening.copied import ConfidentialTexts
from websearch.sites import Rules

log = logging.getLogger(__name__)

T = TypeVar("T")

DEADLINE = 15.0
MAX_ATTEMPTS = 5
MAX_QUERY = 400
MAX_TYPED_QUERY = 2000
MAX_RESULTS = 20
SCREENED_KINDS = KINDS | {"site": "a site name with a private detail"}

_call_spacers: defaultdict[tuple[str, str], CallSpacer] = defaultdict(CallSpacer)
# The event loop keeps only weak references to its tasks.
_detached: set[asyncio.Task[Any]] = set()


@dataclass(frozen=True, slots=True)
class SearchContext:
    """Who is searching, and the limits that apply to them."""

    org_id: UUID
    member_id: UUID | None = None
    agent: str = ""
    agent_id: UUID | None = None
    rules: Rules = field(default_factory=Rules)
    max_results: int = 5
    daily_limit: allowance.DailyLimit | None = None
    confidential: ConfidentialTexts | None = field(default=None, repr=False)


@dataclass(frozen=True, slots=True)
class SearchRequest:
    """One search as a model or a person requested it, before screening."""

    query: str = field(repr=False)
    max_results: int = MAX_RESULTS
    topic: Topic = "general"
    time_range: TimeRange | None = None
    depth: Depth = "basic"
    language: str = ""
    only_sites: tuple[str, ...] = ()
    never_sites: tuple[str, ...] = ()
    # The reply and step to keep the query under, if the organization keeps queries.
    step: tuple[UUID, int] | None = None


@dataclass(frozen=True, slots=True)
class SearchResult:
    url: str
    site: str
    title: str
    age: str
    passages: tuple[str, ...]

    def as_json(self) -> dict[str, Any]:
        return asdict(self) | {"passages": list(self.passages)}


@dataclass(frozen=True, slots=True)
class SearchOutcome:
    results: list[SearchResult]
    removed: int = 0
    provider: str = ""
    screened: Notice | None = None

    def as_json(self) -> dict[str, Any]:
        notices = {"notices": [asdict(self.screened)]} if self.screened else {}
        return {"results": [result.as_json() for result in self.results], "removed": self.removed, **notices}


@dataclass(frozen=True, slots=True)
class _PreparedSearch:
    slug: str
    service: SearchService
    key: str = field(repr=False)
    query: Query
    rules: Rules
    reserved: allowance.Reservation
    screened: Notice | None


async def search(caller: SearchContext, request: SearchRequest) -> SearchOutcome:
    """Raises SearchRefused, with the notice to show, when no search was made or it failed.

    A cancelled search is refunded, unless the provider is already working on it.
    """
    prepared = await _prepare_on_thread(caller, request)
    if isinstance(prepared, SearchOutcome):
        return prepared
    in_flight.set(False)
    try:
        hits = await ask_provider(prepared.service, prepared.query, key=prepared.key)
    except asyncio.CancelledError:
        if not in_flight.get():
            await _refund(prepared.reserved)
        raise
    except ProviderError as error:
        metrics.SEARCHES.labels(prepared.slug, error.code).inc()
        log.warning("A search at %s failed: %s. %s", prepared.service.name, error.code, error.hint)
        await _refund(prepared.reserved, failure=f"{prepared.slug} {error.code} {hint_for_admin(error.hint)}")
        raise SearchRefused(error.code, screened=prepared.screened) from None
    metrics.SEARCHES.labels(prepared.slug, "ok").inc()
    results, removed = apply_rules(hits, prepared.rules)
    limit = min(request.max_results, caller.max_results)
    return SearchOutcome(results[:limit], removed, prepared.slug, prepared.screened)


async def _prepare_on_thread(
    caller: SearchContext, request: SearchRequest
) -> _PreparedSearch | SearchOutcome:
    preparing = _detach(in_org(caller.org_id, _prepare, caller, request))

    async def undo() -> None:
        await asyncio.wait([preparing])
        if not preparing.exception() and isinstance(prepared := preparing.result(), _PreparedSearch):
            await _refund(prepared.reserved)

    try:
        await asyncio.wait([preparing])
    except asyncio.CancelledError:
        # A thread cannot be interrupted, so it may still reserve a search.
        await asyncio.wait([_detach(undo())])
        raise
    return preparing.result()


async def _refund(reserved: allowance.Reservation, *, failure: str = "") -> None:
    await asyncio.shield(_detach(in_org(reserved.org_id, allowance.refund, reserved, failure=failure)))


def _detach(work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
    """A task that finishes however often its caller is cancelled."""
    task = asyncio.create_task(work)
    _detached.add(task)
    task.add_done_callback(_detached.discard)
    return task


def _prepare(caller: SearchContext, request: SearchRequest) -> _PreparedSearch | SearchOutcome:
    """Runs the checks and reserves one search. Returns an empty outcome if no site could pass the rules."""
    policy = Policy.current()
    policy.require_on()
    slug, service = policy.settings.provider, policy.settings.service
    text, sendable_sites, screened = _screen_request(caller, request, policy.settings.private_terms)
    key = find_key(slug, agent_id=caller.agent_id)
    if not service.is_configured_with(key):
        tallies.add(caller.org_id, [(Tally.FAILURE, f"{slug} not_configured ", 1)])
        problem = f"{service.name} has no key or address yet. Tell an org admin."
        raise SearchRefused("not_configured", problem, screened=screened)

    base_rules = org_rules() & caller.rules
    rules = base_rules.narrowed(only=_requested_sites(caller, request), never=request.never_sites)
    if rules.allow_lists and not rules.common_sites():
        return SearchOutcome([], screened=screened)
    wanted = min(request.max_results, caller.max_results)
    site_filter: tuple[str, ...] = ()
    if policy.settings.send_allow_list:
        site_filter = base_rules.narrowed(only=sendable_sites).common_sites()
    query = Query(
        text=text,
        # The site rules filter the results afterwards, so request more than are wanted.
        count=MAX_RESULTS if rules.blocked or rules.allow_lists else min(wanted + 3, MAX_RESULTS),
        only_sites=site_filter,
        topic=request.topic,
        time_range=request.time_range,
        depth=request.depth,
        language=request.language or guess_language(text),
    )
    try:
        reserved = allowance.reserve(
            policy.subscription,
            member_id=caller.member_id,
            agent=caller.agent,
            daily_limit=caller.daily_limit,
        )
    except allowance.AllowanceSpent as spent:
        raise SearchRefused("monthly_limit", str(spent), screened=screened) from None
    if policy.settings.keep_queries and request.step:
        reply_id, step = request.step
        KeptQuery.objects.create(org_id=caller.org_id, reply_id=reply_id, step=step, text=text)
    return _PreparedSearch(slug, service, key, query, rules, reserved, screened)


def _requested_sites(caller: SearchContext, request: SearchRequest) -> tuple[str, ...]:
    """The model's allow list counts only where the agent has none of its own."""
    return () if caller.rules.allow_lists else request.only_sites


def _screen_request(
    caller: SearchContext, request: SearchRequest, terms: list[str]
) -> tuple[str, list[str], Notice | None]:
    """The query and the model's sites without private details, and a notice if any were removed."""
    private: dict[str, Any] = {"private_terms": terms, "confidential": caller.confidential}
    clean = screen(_truncate(request.query, MAX_TYPED_QUERY), **private)
    sites = _requested_sites(caller, request)
    sendable = [site for site in sites if not is_private_site(site, **private)]
    kinds = list(clean.removed)
    if len(sendable) < len(sites):
        kinds.append("site")
    if not kinds:
        return _truncate(clean.text, MAX_QUERY), sendable, None
    tallies.add(caller.org_id, [(Tally.SCREENED, kind, 1) for kind in kinds])
    removed = f"Removed from the search: {', '.join(SCREENED_KINDS[kind] for kind in kinds)}."
    if not clean.text:
        raise SearchRefused("query_screened", f"{removed} Nothing was left to search for.")
    return _truncate(clean.text, MAX_QUERY), sendable, Notice("query_screened", removed)


def _truncate(query: str, limit: int) -> str:
    query = one_line(query)
    return query if len(query) <= limit else query[: limit + 1].rsplit(" ", 1)[0][:limit]


async def ask_provider(service: SearchService, query: Query, *, key: str) -> list[Hit]:
    """Retries when rate-limited, all within one deadline. Raises only ProviderError."""
    spacer, deadline = _call_spacers[service.name, key], time.monotonic() + DEADLINE
    try:
        async with asyncio.timeout(DEADLINE):
            for _ in range(MAX_ATTEMPTS):
                await spacer.wait_for_slot(deadline=deadline)
                try:
                    return await service.provider.search(query, key=key)
                except ProviderError as error:
                    if error.retry_after is None:
                        raise
                    spacer.hold(min(error.retry_after, 60))
            raise ProviderError("rate_limited")
    except ProviderError:
        raise
    except TimeoutError:
        raise ProviderError("timeout") from None
    except Exception as error:
        # Only the type: an unexpected error's message may quote the query.
        hint = f"The answer could not be read ({type(error).__name__})."
        raise ProviderError("provider_error", hint) from None


def apply_rules(hits: list[Hit], rules: Rules) -> tuple[list[SearchResult], int]:
    """The allowed hits, one per URL, and the number of hits that the rules removed."""

    def allowed(url: str) -> Address | None:
        address = parse_address(url) if len(url) <= MAX_URL else None
        return address if address and rules.allows(address.host) else None

    results: dict[str, SearchResult] = {}
    removed = 0
    for hit in hits:
        if address := allowed(hit.url):
            sources = hit.passage_sources
            passages = tuple(text for text in hit.passages if all(map(allowed, sources.get(text, ()))))
            result = SearchResult(address.url, address.host, hit.title or address.host, hit.age, passages)
            results.setdefault(address.url, result)
        else:
            removed += 1
    return list(results.values()), removed
