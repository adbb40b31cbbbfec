from collections.abc import AsyncGenerator
from dataclasses import dataclass, field
from typing import Any, Protocol

# Messages and tools have the shape of OpenAI's chat API.
Json = dict[str, Any]


@dataclass(slots=True)
class Call:
    id: str
    name: str = ""
    arguments: str = field(default="", repr=False)
    # Keys that we do not know, such as Gemini's thought signature. The server wants them back.
    extra: Json = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class StepEnd:
    calls: list[Call] = field(default_factory=list)
    cut_short: bool = False
    # The same, for the message as a whole: OpenRouter's reasoning details.
    extra: Json = field(default_factory=dict)


class ModelError(Exception):
    """Its text is ours and fit for a reader. The server's own words can quote keys and messages."""


class TooLong(ModelError):
    def __init__(self) -> None:
        super().__init__("This is more text than the model can take at once. Try a shorter message.")


class Model(Protocol):
    def step(self, messages: list[Json], tools: list[Json]) -> AsyncGenerator[str | StepEnd]:
        """Yields the answer's text in batches, then one StepEnd. Raises ModelError."""
        ...
