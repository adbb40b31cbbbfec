"""Asks a model for structured data: as the arguments of one tool or, if it cannot call tools, as JSON."""

from contextlib import aclosing

from agents.llm.base import Json, ModelTurn, Prompt, ToolCall, ToolDefinition, UserTurn
from agents.llm.calls import CallObserver
from agents.llm.client import ModelClient
from agents.llm.endpoint import Endpoint


def how_to_answer(endpoint: Endpoint, tool: str, example: str) -> str:
    return (
        f"Answer only by calling {tool}, once."
        if endpoint.calls_tools
        else f"Answer only with JSON: {example}"
    )


async def ask_for(
    tool: ToolDefinition, endpoint: Endpoint, observer: CallObserver, system: str, message: str
) -> list[Json]:
    """The arguments of each call of the tool. Raises ModelError."""
    prompt = Prompt(system, [UserTurn(message)], [tool] if endpoint.calls_tools else [])
    async with aclosing(ModelClient(endpoint, observer).stream(prompt)) as parts:
        [turn] = [part async for part in parts if isinstance(part, ModelTurn)]
    if not turn.calls:
        return [written_arguments(turn.text)]
    return [call.parsed_arguments() or {} for call in turn.calls if call.name == tool.name]


def written_arguments(text: str) -> Json:
    return ToolCall("", arguments=text[text.find("{") : text.rfind("}") + 1]).parsed_arguments() or {}
