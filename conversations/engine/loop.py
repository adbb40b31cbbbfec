"""The reply loop: call the model, run the tools that it asks for, and go on until it answers."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

from agents.llm.base import Model, ModelTurn
from agents.llm.client import ModelClient
from agents.llm.errors import Cause, ModelError
from agents.llm.fallbacks import QuotingModel, WithoutTools
from conversations.engine.context import AgentRun
from conversations.engine.gate import Effect
from conversations.engine.tools.base import Tool
from conversations.engine.tools.dispatch import run_calls
from conversations.engine.transcript import Transcript
from core.threads import compute
from websearch.notices import Notice

MAX_STEPS = 16
MAX_TEXT = 100_000
# Some servers, such as Ollama, ignore `tool_choice`.
LAST_STEP = "No more tools can be called. Answer from what you have."


def model_for(run: AgentRun, transcript: Transcript) -> Model:
    if not run.has_model:
        return QuotingModel(
            [offer.as_json(None) for offer in [*transcript.attachments, *transcript.knowledge]]
        )
    client = ModelClient(run.profile.endpoint, run.draft)
    return client if run.profile.endpoint.calls_tools else WithoutTools(client)


async def run_steps(
    run: AgentRun, transcript: Transcript, tools: dict[str, Tool], *, max_steps: int = MAX_STEPS
) -> AsyncGenerator[str | ModelTurn]:
    """Yields the model's text as it comes, and its whole turn each time that it pauses."""
    model = model_for(run, transcript)
    written = 0
    for steps_left in reversed(range(max_steps)):
        turn = ModelTurn()
        async with aclosing(_call_model(run, model, transcript, tools, is_last=not steps_left)) as parts:
            async for part in parts:
                if isinstance(part, ModelTurn):
                    turn = part
                else:
                    part = part[: MAX_TEXT + 1 - written]
                    written += len(part)
                yield part
                if written > MAX_TEXT:
                    raise ModelError(Cause.OTHER, f"The reply was cut off at {MAX_TEXT:,} characters.")
        if turn.cut_short and not run.caller:
            run.draft.notice(Notice("model_error", "The model's server cut this answer short."))
        if not (turn.calls and steps_left):
            return
        results = await run_calls(run, tools, turn.calls)
        if run.is_finished:
            return
        if steps_left == 1:
            results[-1] = results[-1] | {"next": LAST_STEP}
        await compute(
            run.message.org_id, transcript.cost_of_fitting(results), transcript.add_step, turn, results
        )


async def final_answer(
    run: AgentRun, transcript: Transcript, tools: dict[str, Tool], *, max_steps: int = MAX_STEPS
) -> str:
    """The model's last non-empty text, for callers that do not stream."""
    texts = [""]
    async with aclosing(run_steps(run, transcript, tools, max_steps=max_steps)) as parts:
        async for part in parts:
            if isinstance(part, str):
                texts[-1] += part
            else:
                texts.append("")
    return next((text.strip() for text in reversed(texts) if text.strip()), "")


async def _call_model(
    run: AgentRun, model: Model, transcript: Transcript, tools: dict[str, Tool], *, is_last: bool
) -> AsyncGenerator[str | ModelTurn]:
    """Retries with a shorter prompt if it is too long, or without an integration tool that is rejected."""
    while True:
        has_written = False
        try:
            async with aclosing(model.stream(transcript.prompt(may_call_tools=not is_last))) as parts:
                async for part in parts:
                    has_written = True
                    yield part
            return
        except ModelError as error:
            if has_written:
                raise
            is_shorter = error.cause is Cause.TOO_LONG and await compute(
                run.message.org_id, transcript.cost_of_fitting(), transcript.shrink
            )
            if not (is_shorter or _drop_tool(run, transcript, tools, error)):
                raise


def _drop_tool(run: AgentRun, transcript: Transcript, tools: dict[str, Tool], error: ModelError) -> bool:
    position = error.tool_position
    if position is None or position >= len(transcript.tools):
        return False
    name = transcript.tools[position].name
    if name not in tools or tools[name].effect is not Effect.CALLS_OUT:
        return False
    del transcript.tools[position], tools[name]
    run.report_omitted_tools([name], "The model's server refused its description.")
    return True
