from dataclasses import asdict
from typing import get_args

from django.template.defaultfilters import pluralize

from agents.llm.base import Json
from conversations.engine.gate import Effect, Exposure
from conversations.engine.run import Run
from conversations.engine.sources import Source
from conversations.engine.tools.base import Arguments, Tool, ToolError, schema, text, texts
from orgs.text import one_line
from websearch.notices import Refused
from websearch.providers.base import TimeRange, Topic
from websearch.providers.offline import COVERS
from websearch.search import MAX_RESULTS, Ask, Caller, Found, Result, search
from websearch.sites import clean_sites, split_sites


async def web_search(run: Run, arguments: Arguments) -> Json:
    ask = Ask(
        query=one_line(arguments.text("query")),
        max_results=arguments.number("max_results", default=MAX_RESULTS),
        topic=arguments.choice("topic", get_args(Topic)) or "general",
        time_range=arguments.choice("time_range", get_args(TimeRange)),
        only_sites=_sites(arguments, "only_domains")[:20],
        never_sites=_sites(arguments, "never_domains")[:100],
    )
    step = run.draft.step("web_search", "Searching the web")
    try:
        if not run.take_search():
            raise Refused("reply_limit")
        found = await search(_caller(run), ask)
    except Refused as refused:
        step.end("failed", "Could not search the web", error=refused.notice.code)
        run.draft.notice(refused.notice)
        raise ToolError(refused.notice.code, refused.notice.detail) from None

    count = len(found.results)
    where = "the offline index" if found.provider == "offline" else "the web"
    outcome = f"{count} result{pluralize(count)}" if count else "nothing found"
    sites = [result.site for result in found.results]
    remark = _removed(run, ask, found.removed)
    step.end("succeeded", f"Searched {where}: {outcome}", sites=sites, removed=found.removed, remark=remark)
    answer = {"results": [_numbered(run, result) for result in found.results], "removed": found.removed}
    return answer if count else answer | {"note": _why_nothing(found)}


def _caller(run: Run) -> Caller:
    return Caller(
        org_id=run.turn.org_id,
        member_id=run.turn.asker.id if run.turn.asker else None,
        agent=run.agent.handle,
        agent_id=run.agent.id,
        rules=run.rules,
        max_results=min(each.agent.max_results for each in run.chain()),
    )


def _sites(arguments: Arguments, name: str) -> tuple[str, ...]:
    sites, refused = clean_sites(split_sites(" ".join(arguments.texts(name))[:20_000]))
    return (*sites, *(error.suggestion for error in refused if error.suggestion))


def _numbered(run: Run, result: Result) -> Json:
    run.turn.gate.saw(Exposure.EXPOSED, [result.site])
    source = Source(result.url, result.site, result.title, result.age, list(result.passages))
    return {"number": run.draft.sources.show(source), **asdict(result)}


def _removed(run: Run, ask: Ask, count: int) -> str:
    has_own = run.rules.blocked or run.rules.allow_lists or ask.only_sites or ask.never_sites
    whose = "your organization's or this agent's" if has_own else "your organization's"
    return f"{count} result{pluralize(count)} removed by {whose} rules" if count else ""


def _why_nothing(found: Found) -> str:
    if found.removed:
        return "The search found nothing on the sites that the rules allow."
    if found.provider == "offline":
        return f"The offline index has nothing on that. It covers {COVERS}."
    return "Nothing was found."


WEB_SEARCH = Tool(
    "web_search",
    "Search the web. Returns numbered results with passages from each page.",
    schema(
        {"query": text("A short search query.")},
        max_results={"type": "integer", "description": "Ask for fewer results than usual."},
        topic={"type": "string", "enum": list(get_args(Topic)), "description": "Default: general."},
        time_range={"type": "string", "enum": list(get_args(TimeRange)), "description": "Default: any time."},
        only_domains=texts("Search only these sites."),
        never_domains=texts("Leave these sites out."),
    ),
    web_search,
    Effect.READS_WEB,
)
