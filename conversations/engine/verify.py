"""Verification: the whole answer is checked, and revised at most once, before any of it is shown."""

import json
import logging
from contextlib import aclosing
from dataclasses import replace
from typing import Any

from agents.llm.base import ModelTurn, ToolDefinition
from agents.llm.endpoint import model_is_set
from agents.llm.errors import Cause, ModelError
from conversations.engine.citations import CitationFilter
from conversations.engine.context import AgentRun
from conversations.engine.evidence import claims_of
from conversations.engine.loop import final_answer, model_for
from conversations.engine.tools.base import Tool, schema, texts
from conversations.engine.transcript import Transcript
from core.logs import describe_error
from core.text import one_line, shorten, storable
from core.threads import compute

log = logging.getLogger(__name__)

FLAG_CLAIMS = ToolDefinition(
    "flag_claims",
    "Report the claims of the draft that are not established.",
    schema({"claims": texts("Each such claim, quoted from the draft. An empty list if there is none.")}),
)
CHECK = (
    "That was a draft. Find each factual claim in it, cited or not, that the sources, knowledge and tool "
    "results above do not establish. Answer only by calling flag_claims, also if there is none."
)
REVISE = (
    "That was a draft, and nobody has seen it. These claims do not seem to be established:\n{problems}\n"
    "Write the whole answer again. Correct or leave out those claims, and do not mention the draft."
)
FLAGGED = "The model's own check found no support for this."
CHECK_FAILED = "The check of this reply failed, so nothing in it is confirmed."


async def verified_answer(
    run: AgentRun, transcript: Transcript, tools: dict[str, Tool]
) -> tuple[str, list[str]]:
    """Returns the answer and the problems that remain in it."""
    text = await final_answer(run, transcript, tools)
    if not text:
        return text, []
    problems: list[str] = []
    with run.draft.step("verify", "Checking the answer against its sources") as checking:
        try:
            problems = await _rule_based_doubts(run, text)
            problems += await _flagged_by_model(run, transcript, text)
            if problems:
                request = REVISE.format(problems="\n".join(f"- {each}" for each in _shortened(problems)))
                revision = transcript.followed_by(text, request)
                text = await final_answer(run, revision, tools, max_steps=1) or text
                problems = await _rule_based_doubts(run, text)
                problems += await _flagged_by_model(run, transcript, text)
        except Exception as error:
            if not isinstance(error, ModelError):
                log.error("A reply could not be verified: %s", describe_error(error))
            problems = [CHECK_FAILED, *problems]
        checking.end("failed" if problems else "succeeded", "Checked the answer against its sources")
    return text, _shortened(problems)


def _shortened(problems: list[str]) -> list[str]:
    return [shorten(one_line(each), 500) for each in problems[:50]]


async def _rule_based_doubts(run: AgentRun, text: str) -> list[str]:
    def claims() -> list[dict[str, Any]]:
        sources = run.draft.sources.without_citations()
        return claims_of(CitationFilter(sources).feed(storable(text), last=True), sources.cited)

    checked = await compute(run.message.org_id, run.draft.cost_of_finishing(text), claims)
    return [f"{each['text']} ({each['reason']})" for each in checked if each["support"] == "doubtful"]


async def _flagged_by_model(run: AgentRun, transcript: Transcript, text: str) -> list[str]:
    if not model_is_set():
        return []  # Without a model, the answer is only quotations and nothing can review it.
    # The check uses a different tool list, so earlier tool calls go in as plain text, without reasoning.
    prompt = replace(transcript.followed_by(text, CHECK).prompt().with_results_as_text(), tools=[FLAG_CLAIMS])
    async with aclosing(model_for(run, transcript).stream(prompt)) as parts:
        calls = [call async for part in parts if isinstance(part, ModelTurn) for call in part.calls]
    reports = [call.parsed_arguments() for call in calls if call.name == FLAG_CLAIMS.name]
    lists: list[Any] = [[] if report == {} else (report or {}).get("claims") for report in reports]
    if not lists or not all(isinstance(each, list) for each in lists):
        raise ModelError(Cause.OTHER, CHECK_FAILED)
    claims = (claim if isinstance(claim, str) else json.dumps(claim) for each in lists for claim in each)
    return [f"{claim} ({FLAGGED})" for claim in claims if claim.strip()]
