"""Which tools an agent has, and the one place where they run."""

import asyncio
import json

from agents.llm.base import Call, Json
from agents.models import Skill
from conversations.engine.run import Run
from conversations.engine.tools.base import Arguments, Tool, ToolError
from conversations.engine.tools.web import WEB_SEARCH


def tools_of(run: Run) -> dict[str, Tool]:
    tools = [WEB_SEARCH] if Skill.WEB_SEARCH in run.agent.skills else []
    return {tool.name: tool for tool in tools}


def offers(run: Run) -> list[Json]:
    return [tool.offer for tool in tools_of(run).values() if not (tool is WEB_SEARCH and run.out_of_searches)]


async def run_calls(run: Run, calls: list[Call]) -> list[Json]:
    """Runs one step's calls side by side. The results are in the order of the calls."""
    tools = tools_of(run)
    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(_run_one(run, tools.get(call.name), call)) for call in calls]
    return [task.result() for task in tasks]


async def _run_one(run: Run, tool: Tool | None, call: Call) -> Json:
    try:
        if tool is None:
            raise ToolError("unknown_tool", "You have no such tool.")
        return await tool.call(run, _arguments(call))
    except ToolError as error:
        return {"error": error.code, "detail": error.detail}


def _arguments(call: Call) -> Arguments:
    try:
        values = json.loads(call.arguments.strip() or "{}", strict=False)
    except (ValueError, RecursionError):
        values = None
    if not isinstance(values, dict):
        raise ToolError("invalid_arguments", "The arguments were not a whole JSON object.")
    return Arguments(values)
