from collections.abc import Sequence
from uuid import UUID

from django.template.defaultfilters import pluralize

from agents.knowledge import index
from agents.llm.base import Json
from conversations.engine.context import AgentRun
from conversations.engine.gate import Effect, Exposure
from conversations.engine.offers import Offer, PassagesOffer
from conversations.engine.sources import Source
from conversations.engine.tools.base import Arguments, Tool, schema, text
from conversations.engine.tools.reading import report_when_given
from core.threads import in_org


async def look_up(run: AgentRun, question: str, quoted: Sequence[str] = ()) -> list[Offer]:
    """The agent's best passages, numbered as sources. One document is one source."""
    with run.draft.step("search_knowledge", "Looking in its own knowledge") as step:
        findings = await in_org(run.message.org_id, _find, run.agent.id, question, quoted)
        by_document: dict[UUID, list[index.KnowledgeHit]] = {}
        for each in findings:
            by_document.setdefault(each.document_id, []).append(each)
            run.message.confidential.add(each.text)
        offers: list[Offer] = []
        for id, hits in by_document.items():
            source = Source(hits[0].url, "", hits[0].title, kind="knowledge", document=str(id))
            offers.append(PassagesOffer(step.add_source(source), [hit.text for hit in hits], question))
        strangers = sorted({each.site for each in findings} - {"", *run.agent.own_sites})
        if strangers:
            run.message.gate.saw(Exposure.DOCUMENT, strangers)
        outcome = f"{len(findings)} passage{pluralize(findings)}" if findings else "nothing found"
        titles = [offer.source.title for offer in offers]
        step.end(
            "succeeded", f"Looked in its own knowledge: {outcome}", used=titles, from_web=bool(strangers)
        )
    report_when_given(step, offers)
    return offers


def _find(agent_id: UUID, question: str, quoted: Sequence[str]) -> list[index.KnowledgeHit]:
    """A follow-up such as "And how much is it?" needs the passages that the last reply `quoted`."""
    earlier = index.find(agent_id, " ".join(quoted)) if quoted else []
    again = [hit for hit in earlier if any(quotation in hit.text for quotation in quoted)]
    return list(dict.fromkeys([*index.find(agent_id, question), *again]))


async def search_knowledge(run: AgentRun, arguments: Arguments) -> Json:
    return {"results": await look_up(run, arguments.text("query"))}


SEARCH_KNOWLEDGE = Tool(
    "search_knowledge",
    "Search your own knowledge again, with other words.",
    schema({"query": text("Words that the passage is likely to hold.")}),
    search_knowledge,
    Effect.READS,
)
