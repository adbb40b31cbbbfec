"""Runs tool calls. Before each one, the asker's access and the gate are checked here."""

import asyncio
from collections.abc import Mapping, Sequence

from agents.llm.base import Json, ToolCall
from conversations.engine.context import AccessEnded, AgentRun, ToolError
from conversations.engine.gate import Effect, Verdict
from conversations.engine.tools.base import Arguments, Tool

MAX_CALLS_PER_STEP = 50
OFF = "Integrations are off until the next message, because this one is being answered from the web."

# Tools that can bring in web text run first, so the gate knows of it before the same batch changes anything.
# Each phase is (effects, run in parallel). Helpers and file changes run in order, because order matters.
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
        if index < MAX_CALLS_PER_STEP
        else _error("too_many_calls", f"Make at most {MAX_CALLS_PER_STEP} calls at once.")
        for index in range(len(calls))
    ]

    async def run_one(index: int) -> None:
        results[index] = await _run_gated(run, tools[calls[index].name], calls[index])

    known = {
        index: tools[call.name] for index, call in enumerate(calls[:MAX_CALLS_PER_STEP]) if call.name in tools
    }
    for effects, in_parallel in PHASES:
        indexes = [index for index, tool in known.items() if tool.effect in effects]
        for batch in filter(None, [indexes] if in_parallel else [[index] for index in indexes]):
            if run.message.access and not await run.message.access.holds_now():
                raise AccessEnded
            async with asyncio.TaskGroup() as group:
                for index in batch:
                    group.create_task(run_one(index))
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
