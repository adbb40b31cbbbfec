"""Searching the web."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import cast, get_args

from django.template.defaultfilters import pluralize

from agents.llm.base import Json
from conversations.engine.context import AgentRun, ToolError
from conversations.engine.draft import Step
from conversations.engine.gate import Effect, Exposure
from conversations.engine.offers import Offer, PassagesOffer
from conversations.engine.sources import Source
from conversations.engine.tools import attachments
from conversations.engine.tools.base import Arguments, Tool, schema, text, texts
from conversations.engine.tools.reading import report_when_given
from core.text import one_line
from documents.words import stems_of
from websearch.languages import guess_language, known_language
from websearch.notices import SearchRefused
from websearch.providers.base import Depth, TimeRange, Topic
from websearch.providers.offline import COVERS
from websearch.search import MAX_RESULTS, SearchContext, SearchOutcome, SearchRequest, SearchResult, search
from websearch.sites import clean_sites, split_sites


def parse_search_request(arguments: Arguments) -> SearchRequest:
    query = one_line(arguments.text("query"))
    if not query:
        raise ToolError("invalid_arguments", "`query` is required, as text.")
    return SearchRequest(
        query=query,
        max_results=arguments.number("max_results", default=MAX_RESULTS),
        topic=arguments.choice("topic", get_args(Topic)) or "general",
        time_range=arguments.choice("time_range", get_args(TimeRange)),
        language=known_language("".join(arguments.texts("language"))),
        only_sites=_sites(arguments, "only_domains")[:20],
        never_sites=_sites(arguments, "never_domains")[:100],
    )


def _sites(arguments: Arguments, name: str) -> tuple[str, ...]:
    sites, refused = clean_sites(split_sites(" ".join(arguments.texts(name))[:20_000]))
    return (*sites, *(error.suggestion for error in refused if error.suggestion))


async def web_search(run: AgentRun, arguments: Arguments) -> Json:
    request = parse_search_request(arguments)
    step = run.draft.step("web_search", "Searching the web")
    step_key = None if run.reply.conversation.temporary else (run.reply.reply_id, step.data["id"])
    with reporting_refusal(run, step, "Could not search the web"):
        run.take_search()
        await attachments.load_all(run)
        language = request.language or _language_if_shared(request.query, run.question)
        request = replace(request, depth=cast(Depth, run.agent.depth), language=language, step=step_key)
        found = await search(search_context(run), request)

    offers = [_offer(run, step, result, request.query) for result in found.results]
    answer = found.as_json() | {"results": offers, "searches_left": run.searches_left}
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
    report_when_given(step, offers)
    return answer if count else answer | {"note": _no_results_note(found)}


@contextmanager
def reporting_refusal(run: AgentRun, step: Step, label: str) -> Iterator[None]:
    try:
        yield
    except SearchRefused as refused:
        step.end("failed", label, error=refused.notice.code)
        errors = [run.refusal(notice) for notice in refused.notices]
        raise ToolError(errors[0].code, " ".join(error.detail for error in errors)) from None


def search_context(run: AgentRun) -> SearchContext:
    return SearchContext(
        org_id=run.message.org_id,
        member_id=run.message.asker.id if run.message.asker else None,
        agent=run.agent.handle,
        agent_id=run.agent.id,
        rules=run.rules,
        max_results=min(each.agent.max_results for each in run.chain()),
        daily_limit=run.message.visitor.searches if run.message.visitor else None,
        confidential=run.message.confidential,
    )


def _language_if_shared(query: str, question: str) -> str:
    """Keywords seldom show their language, but the question that they were taken from does."""
    language, words = guess_language(question), set(filter(str.isalpha, stems_of(query[:400])))
    is_shared = language and len(words.intersection(stems_of(question[:1000]))) >= len(words) / 2
    return language if is_shared else ""


def _offer(run: AgentRun, step: Step, result: SearchResult, query: str) -> Offer:
    run.message.gate.saw(Exposure.EXPOSED, [result.site])
    source = step.add_source(Source(result.url, result.site, result.title, result.age))
    return PassagesOffer(source, result.passages, query)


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
        language=text("The query's language, such as en or de. Always give it."),
        only_domains=texts("Search only these sites."),
        never_domains=texts("Leave these sites out."),
    ),
    web_search,
    Effect.READS_WEB,
)
