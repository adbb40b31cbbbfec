"""The reply loop: call the model, run the tools that it asks for, and go on until it answers."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

from django.conf import settings

from agents.llm.base import Json, Model, ModelError, StepEnd, TooLong
from agents.llm.client import ChatModel, model_is_set
from agents.llm.stand_ins import Quoter, WithoutTools
from agents.models import Agent
from conversations.engine.run import Run
from conversations.engine.tools.base import Tool
from conversations.engine.tools.dispatch import run_calls
from conversations.engine.transcript import Transcript
from websearch.notices import Notice

MAX_STEPS = 16
MAX_TEXT = 100_000


def model_for(agent: Agent, transcript: Transcript) -> Model:
    if not model_is_set():
        return Quoter(transcript.knowledge)
    model = ChatModel(agent.model if agent.model in settings.LLM_MODELS else "")
    return model if settings.LLM_TOOLS else WithoutTools(model)


async def converse(run: Run, transcript: Transcript, tools: dict[str, Tool]) -> AsyncGenerator[str | StepEnd]:
    """Yields the model's text as it comes, and a StepEnd each time that it pauses."""
    model = model_for(run.agent, transcript)
    written = 0
    for steps_left in reversed(range(MAX_STEPS)):
        text, end = "", StepEnd()
        async with aclosing(step(model, transcript, _offers(run, tools) if steps_left else [])) as parts:
            async for part in parts:
                if isinstance(part, StepEnd):
                    end = part
                else:
                    part = part[: MAX_TEXT + 1 - written]
                    text += part
                    written += len(part)
                yield part
                if written > MAX_TEXT:
                    raise ModelError(f"The reply was cut off at {MAX_TEXT:,} characters.")
        if end.cut_short and not (end.calls or run.caller):
            run.draft.notice(Notice("model_error", "The model's server cut this answer short."))
        if not (end.calls and steps_left):
            return
        transcript.add_step(text, end, await run_calls(run, tools, end.calls))


async def whole_answer(run: Run, transcript: Transcript, tools: dict[str, Tool]) -> str:
    """What the model says after its last tool call, for a caller that shows nothing on the way."""
    said = [""]
    async with aclosing(converse(run, transcript, tools)) as parts:
        async for part in parts:
            if isinstance(part, str):
                said[-1] += part
            else:
                said.append("")
    return next((text.strip() for text in reversed(said) if text.strip()), "")


def _offers(run: Run, tools: dict[str, Tool]) -> list[Json]:
    return [tool.offer for name, tool in tools.items() if not (name == "web_search" and run.out_of_searches)]


async def step(model: Model, transcript: Transcript, tools: list[Json]) -> AsyncGenerator[str | StepEnd]:
    while True:
        try:
            async with aclosing(model.step(transcript.messages(), tools)) as parts:
                async for part in parts:
                    yield part
            return
        except TooLong:
            if not transcript.shrink():
                raise
