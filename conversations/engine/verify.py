"""Verification: the whole answer is checked, and revised at most once, before any of it is shown."""

import logging
import re

from agents.llm.errors import ModelError
from conversations.claims.check import Claim
from conversations.claims.figures import reason_to_doubt
from conversations.claims.source import Comparison, IndexedSource
from conversations.engine.context import AgentRun
from conversations.engine.draft import Draft
from conversations.engine.evidence import indexed, reason_of
from conversations.engine.loop import final_answer
from conversations.engine.second_reader.judging import MAX_CLAIMS, judge
from conversations.engine.tools.base import Tool
from conversations.engine.transcript import Transcript
from conversations.models import Check
from core.logs import describe_error
from core.text import one_line, shorten
from core.threads import compute, in_org
from documents.statements import statements

log = logging.getLogger(__name__)

REVISE = (
    "That was a draft, and nobody has seen it. These claims do not seem to be established:\n{problems}\n"
    "Write the whole answer again. Correct or leave out those claims, and do not mention the draft."
)
NOT_CONFIRMED = "The second reader did not confirm this."
CHECK_FAILED = "The check of this reply failed, so nothing in it is confirmed."
_SMALL_COUNT = re.compile(r"(?<![^\s(])\d(?=[:.)](?!\d)| (?:options|ways|steps|things|reasons|points)\b)")


async def verified_answer(run: AgentRun, transcript: Transcript, tools: dict[str, Tool]) -> tuple[str, Draft]:
    """The model's answer, and the same as a checked draft with the `problems` that remain."""
    text = await final_answer(run, transcript, tools)
    if not text:
        return text, run.draft.unpublished("")
    with run.draft.step("verify", "Checking the answer against its sources") as checking:
        checked = await verify(run, transcript, text)
        if checked.problems and checked.check_status != Check.FAILED:
            request = REVISE.format(problems="\n".join(f"- {each}" for each in checked.problems))
            try:
                text = (
                    await final_answer(run, transcript.followed_by(text, request), tools, max_steps=1) or text
                )
                checked = await verify(run, transcript, text)
            except ModelError:
                checked.problems.insert(0, CHECK_FAILED)
        checking.end("failed" if checked.problems else "succeeded", "Checked the answer against its sources")
    return text, checked


async def verify(run: AgentRun, transcript: Transcript, text: str) -> Draft:
    org_id, cost = run.message.org_id, run.draft.cost_of_finishing(text)
    draft = await compute(org_id, cost, run.draft.unpublished, text)
    claims = draft.claims
    # Without a model, the answer is only quotations.
    if run.has_model and draft.check_status != Check.FAILED:
        draft.check_status = Check.FAILED
        try:
            claims = [*claims, *await compute(org_id, cost + transcript.budget, _uncited, draft, transcript)]
            endpoint = await in_org(org_id, run.profile.models.check_endpoint)
            if len(claims) <= MAX_CLAIMS and await judge(org_id, endpoint, run.draft, claims):
                draft.check_status = Check.DONE
        except Exception as error:
            log.error("A reply could not be verified: %s", describe_error(error))
    for claim in claims:
        is_unconfirmed = draft.check_status == Check.DONE and claim.verdict != "full"
        if reason := reason_of(claim) or (NOT_CONFIRMED if is_unconfirmed else ""):
            draft.problems.append(f"{shorten(one_line(claim.text), 400)} ({reason})")
    failure = [CHECK_FAILED] if draft.check_status == Check.FAILED else []
    draft.problems = [*failure, *draft.problems[:50]]
    return draft


def _uncited(draft: Draft, transcript: Transcript) -> list[Claim]:
    """They may rest on anything that the model was given."""
    uncited = [each for each in statements(draft.text, len(draft.sources.cited)) if not each.markers]
    if not uncited:
        return []
    sources = [indexed(source) for source in draft.sources.shown if source.passages]
    sources.append(IndexedSource("The instructions, conversation and tool results", transcript.other_texts()))
    claims = [Claim.of(each, (), sources) for each in uncited]
    for claim in (claim for claim in claims if claim.doubt):
        # "Here are 3 options" and "Step 2:" count the answer's own parts.
        claim.doubt = reason_to_doubt(Comparison(_SMALL_COUNT.sub("", claim.statement.text), sources))
    return claims
