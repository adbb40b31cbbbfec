"""The Tool type, and argument parsing, which is lenient because models often send malformed values."""

from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass
from typing import Any

from agents.llm.base import Json, ToolDefinition
from conversations.engine.context import AgentRun, ToolError
from conversations.engine.gate import Effect


@dataclass(frozen=True, slots=True)
class Arguments:
    values: Json

    def text(self, name: str, *, may_be_empty: bool = False) -> str:
        value = self.values.get(name)
        if not isinstance(value, str) or not (may_be_empty or value.strip()):
            raise ToolError("invalid_arguments", f"`{name}` is required, as text.")
        return value

    def number(self, name: str, *, default: int) -> int:
        value = str(self.values.get(name)).removesuffix(".0")
        return int(value) if value.isdecimal() and len(value) < 10 and int(value) else default

    def choice(self, name: str, options: Collection[str]) -> Any:
        value = str(self.values.get(name)).lower()
        return value if value in options else None

    def texts(self, name: str) -> list[str]:
        value = self.values.get(name)
        return [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, str)]


@dataclass(frozen=True, slots=True)
class Tool:
    name: str
    description: str
    parameters: Json
    call: Callable[[AgentRun, Arguments], Awaitable[Json]]
    # A tool that declares nothing is treated as the most dangerous kind.
    effect: Effect = Effect.CALLS_OUT
    # Submits the call for approval. Without this, a call that the gate would hold is refused.
    hold: Callable[[AgentRun, Arguments], Awaitable[Json]] | None = None
    read_only: bool = False

    @property
    def definition(self) -> ToolDefinition:
        return ToolDefinition(self.name, self.description, self.parameters)


def schema(required: Json, **optional: Json) -> Json:
    return {"type": "object", "properties": required | optional, "required": list(required)}


def text(description: str) -> Json:
    return {"type": "string", "description": description}


def texts(description: str) -> Json:
    return {"type": "array", "items": {"type": "string"}, "description": description}
