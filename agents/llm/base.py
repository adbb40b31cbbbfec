"""What the engine sends to a model and gets back, whichever API the model speaks."""

import json
import math
from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

Json = dict[str, Any]


@dataclass(frozen=True, slots=True)
class ToolDefinition:
    name: str
    description: str
    parameters: Json

    def as_json(self) -> Json:
        return {"name": self.name, "description": self.description, "parameters": self.parameters}


@dataclass(slots=True)
class ToolCall:
    id: str
    name: str = ""
    arguments: str = field(default="", repr=False)

    def parsed_arguments(self) -> Json | None:
        """None unless they are a complete JSON object. Some models send "" or null for no arguments."""
        try:
            text = self.arguments.strip() or "null"
            values = json.loads(text, strict=False, parse_float=_finite, parse_constant=_finite)
        except (ValueError, RecursionError):
            return None
        if values is None:
            return {}
        return values if isinstance(values, dict) else None

    def valid_arguments(self) -> str:
        """The arguments as valid JSON: some servers reject a history with broken JSON, even their own."""
        parsed = self.parsed_arguments() or {}
        try:
            return self.arguments if json.loads(self.arguments) == parsed else json.dumps(parsed)
        except (ValueError, RecursionError):
            return json.dumps(parsed)


def _finite(number: str) -> float | None:
    """None for NaN and overflows such as 1e999, which could not be serialized as JSON again."""
    return float(number) if math.isfinite(float(number)) else None


@dataclass(frozen=True, slots=True)
class UserTurn:
    text: str = field(repr=False)


@dataclass(frozen=True, slots=True)
class ModelTurn:
    text: str = field(default="", repr=False)
    calls: Sequence[ToolCall] = ()
    cut_short: bool = False
    # The turn in its wire format, with the reasoning that the server wants back. Never stored or shown.
    raw: Sequence[Json] = field(default=(), repr=False)
    # An earlier part of the prompt was rewritten, which invalidates the signature on this turn's reasoning.
    prefix_changed: bool = False


@dataclass(frozen=True, slots=True)
class ToolResult:
    call_id: str
    text: str = field(repr=False)


Turn = UserTurn | ModelTurn | ToolResult


@dataclass(frozen=True, slots=True)
class Prompt:
    system: str
    turns: Sequence[Turn]
    tools: Sequence[ToolDefinition] = ()
    # False asks for text only. The tools stay defined, because earlier calls and the prompt cache need them.
    may_call_tools: bool = True

    def alternating_turns(self) -> list[Turn]:
        """Many servers refuse an empty message, or two in a row from the same side."""
        merged: list[Turn] = []
        for turn in self.turns:
            if isinstance(turn, ToolResult) or (isinstance(turn, ModelTurn) and turn.calls):
                merged.append(turn)
            elif merged and type(merged[-1]) is type(turn):
                merged[-1] = replace(merged[-1], text=f"{merged[-1].text}\n\n{turn.text}")
            elif turn.text.strip():
                merged.append(turn)
        return merged

    def with_results_as_text(self) -> "Prompt":
        """The same conversation without tools, calls or reasoning. Tool results become user messages."""
        turns = [
            UserTurn(f"The result of a search or another tool, for this message:\n{turn.text}")
            if isinstance(turn, ToolResult)
            else turn
            for turn in self.turns
            if not (isinstance(turn, ModelTurn) and turn.calls)
        ]
        return Prompt(self.system, turns)

    def size(self) -> int:
        """In bytes, without the reasoning."""
        calls = [call for turn in self.turns if isinstance(turn, ModelTurn) for call in turn.calls]
        texts = [self.system, *(turn.text for turn in self.turns), *(call.arguments for call in calls)]
        return sum(map(byte_size, texts)) + sum(map(definition_size, self.tools))


def byte_size(text: str) -> int:
    return len(text.encode(errors="replace"))


def definition_size(tool: ToolDefinition) -> int:
    return byte_size(tool.name + tool.description + json.dumps(tool.parameters))


@dataclass(frozen=True, slots=True)
class TokenUsage:
    input_tokens: int = 0  # includes the two kinds below
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    output_tokens: int = 0  # includes reasoning
    estimated: bool = False

    def __add__(self, other: "TokenUsage") -> "TokenUsage":
        return TokenUsage(
            self.input_tokens + other.input_tokens,
            self.cached_tokens + other.cached_tokens,
            self.cache_write_tokens + other.cache_write_tokens,
            self.output_tokens + other.output_tokens,
            self.estimated or other.estimated,
        )


class Model(Protocol):
    def stream(self, prompt: Prompt) -> AsyncGenerator[str | ModelTurn]:
        """Yields the answer's text in batches, then the whole turn. Raises ModelError."""
        ...
