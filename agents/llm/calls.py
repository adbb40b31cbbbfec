"""How a model call is reported, so that it can be shown and counted."""

from dataclasses import dataclass, field
from typing import Protocol

from agents.llm.base import TokenUsage
from agents.llm.catalogue import list_price
from agents.llm.endpoint import Endpoint
from billing.tokens import Spend


@dataclass(frozen=True, slots=True)
class ModelCall:
    endpoint: Endpoint
    usage: TokenUsage

    @property
    def has_tokens(self) -> bool:
        return bool(self.usage.input_tokens or self.usage.output_tokens)

    def spend(self) -> Spend:
        """The first is slow: keep it off the event loop."""
        usage, cost = self.usage, list_price(self.endpoint.model, self.endpoint.url, self.usage)
        return Spend(
            usage.input_tokens,
            usage.cached_tokens,
            usage.output_tokens,
            cost,
            is_operators=not self.endpoint.is_own,
        )


class CallObserver(Protocol):
    def show_progress(self, label: str) -> None:
        """Tells the user why there is no text yet. An empty label clears it."""

    def add_call(self, call: ModelCall) -> None:
        """Called once for each model call, including one that fails or is stopped."""


@dataclass(slots=True)
class UsageLog:
    """A `CallObserver` for calls that nobody watches."""

    calls: list[ModelCall] = field(default_factory=list)

    def show_progress(self, label: str) -> None:
        pass

    def add_call(self, call: ModelCall) -> None:
        self.calls.append(call)
