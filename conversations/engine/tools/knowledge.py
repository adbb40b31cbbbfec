from django.template.defaultfilters import pluralize

from agents.knowledge import index
from agents.llm.base import Json
from conversations.engine.context import AgentRun
from conversations.engine.gate import Effect, Exposure
from conversations.engine.sources import Source
from conversations.engine.tools.base import Arguments, Tool, schema, text
from core.threads import in_org


async def look_up(run: AgentRun, question: str) -> list[Json]:
    """The agent's best passages, numbered as sources. One document is one source."""
    with run.draft.step("search_knowledge", "Looking in its own knowledge") as step:
        findings = await in_org(run.message.org_id, index.find, run.agent.id, question)
        results: dict[int, Json] = {}
        for each in findings:
            source = Source(each.url, "", each.title, passages=[each.text], document=str(each.document_id))
            number = step.record_source(run.draft.sources.show(source))
            result = results.setdefault(number, {"number": number, "title": each.title, "passages": []})
            result["passages"].append(each.text)
            run.message.confidential[each.text] = None
        strangers = sorted({each.site for each in findings} - {"", *run.agent.own_sites})
        if strangers:
            run.message.gate.saw(Exposure.DOCUMENT, strangers)
        outcome = f"{len(findings)} passage{pluralize(findings)}" if findings else "nothing found"
        titles = [result["title"] for result in results.values()]
        step.end(
            "succeeded", f"Looked in its own knowledge: {outcome}", used=titles, from_web=bool(strangers)
        )
    return list(results.values())


async def search_knowledge(run: AgentRun, arguments: Arguments) -> Json:
    return {"results": await look_up(run, arguments.text("query"))}


SEARCH_KNOWLEDGE = Tool(
    "search_knowledge",
    "Search your own knowledge again, with other words.",
    schema({"query": text("Words that the passage is likely to hold.")}),
    search_knowledge,
    Effect.READS,
)
