"""Turn verification: the whole answer is checked, and mended once, before any of it is shown."""

import json
from contextlib import aclosing

from agents.llm.base import Json, ModelError, StepEnd
from agents.llm.client import model_is_set
from conversations.engine.citations import CitationFilter
from conversations.engine.evidence import claims_of
from conversations.engine.loop import model_for, step, whole_answer
from conversations.engine.run import Run
from conversations.engine.tools.base import Tool, offer, schema, texts
from conversations.engine.transcript import Transcript
from orgs.text import one_line, shorten, storable

FLAG_CLAIMS = offer(
    "flag_claims",
    "Report the claims of the draft that are not established.",
    schema({"claims": texts("Each such claim, quoted from the draft. An empty list if there is none.")}),
)
CHECK = (
    "That was a draft. Find each factual claim in it, cited or not, that the sources, knowledge and tool "
    "results above do not establish. Answer only by calling flag_claims, also if there is none."
)
MEND = (
    "That was a draft, and nobody has seen it. These claims do not seem to be established:\n{problems}\n"
    "Write the whole answer again. Correct or leave out those claims, and do not mention the draft."
)
CHECK_FAILED = "The model's check of this reply failed."


async def verified_answer(run: Run, transcript: Transcript, tools: dict[str, Tool]) -> tuple[str, list[str]]:
    """The model's text, and what is still in doubt about it."""
    text = await whole_answer(run, transcript, tools)
    if not text:
        return text, []
    problems: list[str] = []
    with run.draft.step("verify", "Checking the answer against its sources") as checking:
        try:
            if problems := await _problems(run, transcript, text):
                request = MEND.format(problems="\n".join(f"- {each}" for each in problems))
                text = await whole_answer(run, transcript.then(text, request), {}) or text
                problems = await _problems(run, transcript, text)
        except ModelError:
            problems = [*problems, CHECK_FAILED]
        checking.end("failed" if problems else "succeeded", "Checked the answer against its sources")
    return text, problems


async def _problems(run: Run, transcript: Transcript, text: str) -> list[str]:
    sources = run.draft.sources.uncited()
    shown = CitationFilter(sources.cite, sources.may_link).feed(storable(text), last=True)
    doubts = [
        f"{c['text']} ({c['reason']})" for c in claims_of(shown, sources.cited) if c["support"] == "doubtful"
    ]
    # With no model the answer is all quotations, and there is nobody to ask.
    flagged = await _flagged(run, transcript.then(text, CHECK)) if model_is_set() else []
    return [shorten(one_line(each), 500) for each in [*doubts, *flagged]][:50]


async def _flagged(run: Run, transcript: Transcript) -> list[str]:
    async with aclosing(step(model_for(run.agent, transcript), transcript, [FLAG_CLAIMS])) as parts:
        ends = [part async for part in parts if isinstance(part, StepEnd)]
    calls = [call for end in ends for call in end.calls if call.name == "flag_claims"]
    try:
        reports: list[Json] = [json.loads(call.arguments or "{}") for call in calls]
        lists: list[list[object]] = [report["claims"] if report else [] for report in reports]
    except (ValueError, TypeError, KeyError, RecursionError):
        lists = []
    if not lists or not all(isinstance(each, list) for each in lists):
        raise ModelError(CHECK_FAILED)
    return [claim if isinstance(claim, str) else json.dumps(claim) for each in lists for claim in each]
