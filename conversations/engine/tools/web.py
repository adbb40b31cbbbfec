"""Searching the web, and reading its pages."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from typing import cast, get_args

from django.template.defaultfilters import pluralize

from agents.llm.base import Json
from conversations.engine.context import AgentRun, ToolError
from conversations.engine.draft import Step
from conversations.engine.gate import Effect, Exposure
from conversations.engine.sources import Source
from conversations.engine.tools.base import Arguments, Tool, schema, text, texts
from core.addresses import MAX_URL, parse_address, typed_addresses, with_scheme
from core.text import one_line
from core.threads import compute
from websearch.fetch import MAX_URLS_PER_CALL, FetchFailure, fetch
from websearch.notices import SearchRefused
from websearch.providers.base import Depth, TimeRange, Topic
from websearch.providers.offline import COVERS
from websearch.search import MAX_RESULTS, SearchContext, SearchOutcome, SearchRequest, SearchResult, search
from websearch.sites import clean_sites, split_sites

MAX_PAGES_PER_REPLY = 15
NOT_GIVEN = "You can open only an address that a person typed or a search returned."
_BARE_ADDRESS = re.compile(r"""(?<![^\s(<"'`“])[\w-]++(?:\.[\w-]++)++(?![@.][\w-])[^\s”]*""")


def parse_search_request(arguments: Arguments) -> SearchRequest:
    query = one_line(arguments.text("query"))
    if not query:
        raise ToolError("invalid_arguments", "`query` is required, as text.")
    return SearchRequest(
        query=query,
        max_results=arguments.number("max_results", default=MAX_RESULTS),
        topic=arguments.choice("topic", get_args(Topic)) or "general",
        time_range=arguments.choice("time_range", get_args(TimeRange)),
        only_sites=_sites(arguments, "only_domains")[:20],
        never_sites=_sites(arguments, "never_domains")[:100],
    )


def _sites(arguments: Arguments, name: str) -> tuple[str, ...]:
    sites, refused = clean_sites(split_sites(" ".join(arguments.texts(name))[:20_000]))
    return (*sites, *(error.suggestion for error in refused if error.suggestion))


def read_urls(arguments: Arguments) -> list[str]:
    urls = [one_line(url)[:MAX_URL] for url in (arguments.texts("urls") or arguments.texts("url"))[:50]]
    if not any(urls):
        raise ToolError("invalid_arguments", "`urls` is required, as a list of addresses.")
    return list(dict.fromkeys(with_scheme(url) for url in urls if url))


async def web_search(run: AgentRun, arguments: Arguments) -> Json:
    request = parse_search_request(arguments)
    step = run.draft.step("web_search", "Searching the web")
    step_key = None if run.reply.conversation.temporary else (run.reply.reply_id, step.data["id"])
    with _reporting_refusal(run, step, "Could not search the web"):
        run.take_search()
        request = replace(request, depth=cast(Depth, run.agent.depth), step=step_key)
        found = await search(_search_context(run), request)

    answer = found.as_json() | {"results": [_register_source(run, step, result) for result in found.results]}
    if found.screened:
        run.draft.notice(found.screened)
    count = len(found.results)
    summary = f"{count} result{pluralize(count)}" if count else "nothing found"
    where = "the offline index" if found.provider == "offline" else "the web"
    step.end(
        "succeeded",
        f"Searched {where}: {summary}",
        sites=[result.site for result in found.results],
        removed=found.removed,
        remark=_removal_remark(run, request, found.removed),
    )
    return answer if count else answer | {"note": _no_results_note(found)}


async def web_fetch(run: AgentRun, arguments: Arguments) -> Json:
    wanted: list[str] = []
    failed = []
    given = await compute(run.message.org_id, sum(map(len, run.reply.user_texts)), _given_addresses, run)
    for requested in read_urls(arguments):
        address = parse_address(requested)
        # Use the URL as it was given: a #fragment added by the model could leak data through the link.
        url = given.get(address.url.partition("#")[0]) if address else None
        if url is None:
            failed.append(FetchFailure(requested, NOT_GIVEN))
        elif url in wanted:
            continue
        elif len(wanted) >= MAX_URLS_PER_CALL or run.reply.pages_read >= MAX_PAGES_PER_REPLY:
            reason = f"You can read {MAX_URLS_PER_CALL} pages a call and {MAX_PAGES_PER_REPLY} a reply."
            failed.append(FetchFailure(url, reason))
        else:
            wanted.append(url)
            run.reply.pages_read += 1

    step = run.draft.step("web_fetch", f"Reading {len(wanted)} page{pluralize(wanted)}")
    with _reporting_refusal(run, step, "Could not read the web"):
        pages, unread = await fetch(_search_context(run), wanted)
    failed += unread
    results = [_register_source(run, step, page) for page in pages]
    step.end(
        "succeeded" if pages else "failed",
        f"Read {len(pages)} page{pluralize(pages)}" if pages else "Could not read the page",
        sites=[page.site for page in pages],
        remark=" ".join(dict.fromkeys(each.reason.replace("You can", "An agent can") for each in failed)),
    )
    return {"results": results, "failed": [asdict(each) for each in failed]}


def _given_addresses(run: AgentRun) -> dict[str, str]:
    """The URLs that may be fetched, keyed without fragment. Any other could leak data to an attacker."""
    # People often leave out the https://.
    bare = {word for message in run.reply.user_texts for word in _BARE_ADDRESS.findall(message)}
    typed = typed_addresses(f"{scheme}://{word}" for word in bare for scheme in ("http", "https"))
    typed |= typed_addresses(run.reply.user_texts)
    return {url.partition("#")[0]: url for url in (*typed, *run.draft.sources.addresses)}


@contextmanager
def _reporting_refusal(run: AgentRun, step: Step, label: str) -> Iterator[None]:
    try:
        yield
    except SearchRefused as refused:
        step.end("failed", label, error=refused.notice.code)
        errors = [run.refusal(notice) for notice in refused.notices]
        raise ToolError(errors[0].code, " ".join(error.detail for error in errors)) from None


def _search_context(run: AgentRun) -> SearchContext:
    return SearchContext(
        org_id=run.message.org_id,
        member_id=run.message.asker.id if run.message.asker else None,
        agent=run.agent.handle,
        agent_id=run.agent.id,
        rules=run.rules,
        max_results=min(each.agent.max_results for each in run.chain()),
        daily_limit=run.message.visitor.searches if run.message.visitor else None,
        confidential=tuple(run.message.confidential),
    )


def _register_source(run: AgentRun, step: Step, result: SearchResult) -> Json:
    run.message.gate.saw(Exposure.EXPOSED, [result.site])
    source = Source(result.url, result.site, result.title, result.age, list(result.passages))
    return {"number": step.record_source(run.draft.sources.show(source)), **result.as_json()}


def _removal_remark(run: AgentRun, request: SearchRequest, count: int) -> str:
    has_own = run.rules.blocked or run.rules.allow_lists or request.only_sites or request.never_sites
    whose = "your organization's or this agent's" if has_own else "your organization's"
    return f"{count} result{pluralize(count)} removed by {whose} rules" if count else ""


def _no_results_note(found: SearchOutcome) -> str:
    if found.removed:
        return "The search found nothing on the sites that the rules allow."
    if found.provider == "offline":
        return f"The offline index has nothing on that. It covers {COVERS}."
    return "Nothing was found."


WEB_SEARCH = Tool(
    "web_search",
    "Search the web. Returns numbered results with passages from each page.",
    schema(
        {"query": text("A short search query, without confidential details.")},
        max_results={"type": "integer", "description": "Ask for fewer results than usual."},
        topic={"type": "string", "enum": list(get_args(Topic)), "description": "Default: general."},
        time_range={"type": "string", "enum": list(get_args(TimeRange)), "description": "Default: any time."},
        only_domains=texts("Search only these sites."),
        never_domains=texts("Leave these sites out."),
    ),
    web_search,
    Effect.READS_WEB,
)
WEB_FETCH = Tool(
    "web_fetch",
    "Read the main text of web pages: addresses that a person gave you or a search returned.",
    schema({"urls": texts(f"Up to {MAX_URLS_PER_CALL} addresses.")}),
    web_fetch,
    Effect.READS_WEB,
)
