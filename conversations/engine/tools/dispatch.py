"""The one place where tools run, each past the gate."""

import asyncio
from collections.abc import Mapping, Sequence

from agents.llm.base import Json, ToolCall
from conversations.engine.context import AgentRun
from conversations.engine.gate import Effect, Verdict
from conversations.engine.tools.base import Arguments, Tool, ToolError

MAX_CALLS_A_STEP = 50
OFF = "Integrations are off until the next message, because this one is being answered from the web."

# Whatever can bring web text in comes first, so that the gate has closed before the same batch acts.
# Helpers and file changes go one by one, because their order matters.
PHASES = (
    ({Effect.READS, Effect.READS_WEB}, True),
    ({Effect.ASKS_AGENT}, False),
    ({Effect.CHANGES_FILES}, False),
    ({Effect.CALLS_OUT}, True),
)


async def run_calls(run: AgentRun, tools: Mapping[str, Tool], calls: Sequence[ToolCall]) -> list[Json]:
    """The results are in the order of the calls."""
    results = [
        _error("unknown_tool", "You have no such tool.")
        if place < MAX_CALLS_A_STEP
        else _error("too_many_calls", f"Make at most {MAX_CALLS_A_STEP} calls at once.")
        for place in range(len(calls))
    ]

    async def run_one(place: int) -> None:
        results[place] = await _run_gated(run, tools[calls[place].name], calls[place])

    known = {
        place: tools[call.name] for place, call in enumerate(calls[:MAX_CALLS_A_STEP]) if call.name in tools
    }
    for effects, side_by_side in PHASES:
        async with asyncio.TaskGroup() as group:
            for place in (place for place, tool in known.items() if tool.effect in effects):
                if side_by_side:
                    group.create_task(run_one(place))
                else:
                    await run_one(place)
    return results


async def _run_gated(run: AgentRun, tool: Tool, call: ToolCall) -> Json:
    try:
        arguments = _arguments(call)
        match run.message.gate.verdict(tool.effect, read_only=tool.read_only):
            case Verdict.RUN:
                return await tool.call(run, arguments)
            case Verdict.HOLD if tool.hold:
                return await tool.hold(run, arguments)
        run.draft.step(tool.name, "").end("off", f"Did not call {tool.name}", remark=OFF)
        return _error("integrations_off", f"{OFF} Nothing was called. Tell the person so.")
    except ToolError as error:
        return _error(error.code, error.detail)


def _error(code: str, detail: str) -> Json:
    return {"error": code, "detail": detail}


def _arguments(call: ToolCall) -> Arguments:
    if (values := call.parsed_arguments()) is None:
        raise ToolError("invalid_arguments", "The arguments were not a whole JSON object.")
    return Arguments(values)
