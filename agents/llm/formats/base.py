"""What the formats share: reading server-sent events. No I/O."""

import json
from abc import ABC, abstractmethod
from typing import Any

from agents.llm.base import Json, ModelTurn, Prompt, TokenUsage, ToolCall
from agents.llm.endpoint import Endpoint
from agents.llm.errors import Cause, ModelError, server_error
from agents.llm.untrusted import StreamLimits
from core.text import one_line, shorten
from websearch.providers.http import dig

MAX_LINE_BYTES = 8 * 2**20
MAX_STREAM_BYTES = 100 * 2**20
MAX_CALLS = 200


class WireFormat(ABC):
    """One model call: builds the request body, and parses the response stream into the fields below."""

    path: str

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self.text = ""
        self.refusal = ""
        self.calls: list[ToolCall] = []
        self.usage: TokenUsage | None = None
        self.reasoning_size = 0
        self.is_thinking = False
        # The server has sent a finish reason. More events may follow, such as the usage.
        self.is_complete = False
        self.is_cut_short = False
        self.is_closed = False
        self.error: ModelError | None = None
        self._buffer = bytearray()
        self._size = 0
        self._own_limits = StreamLimits() if endpoint.is_own else None
        self._next_is_error = False
        # Kept in case the body is a JSON error instead of a stream. None after the first data event.
        self._body_start: bytes | None = b""

    def headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.endpoint.key}"} if self.endpoint.key else {}

    @abstractmethod
    def body(self, prompt: Prompt) -> Json: ...

    @abstractmethod
    def read_event(self, event: Json) -> str:
        """Returns the answer text in the event. Raises ModelError."""

    @abstractmethod
    def raw_turn(self) -> list[Json]:
        """What the next request has to send back for this turn."""

    def feed(self, data: bytes) -> str:
        """Returns the answer text in `data`. Sets `error` instead of raising, to keep the text before it."""
        self._buffer += data
        self._size += len(data)
        if self._body_start is not None:
            self._body_start = (self._body_start + data)[:2000]
        lines: list[bytearray] = []
        if b"\n" in data:
            *lines, self._buffer = self._buffer.split(b"\n")
        pieces = []
        try:
            if len(self._buffer) > MAX_LINE_BYTES or self._size > MAX_STREAM_BYTES:
                raise ModelError(Cause.BROKEN_STREAM)
            if self._own_limits:
                self._own_limits.check(self._size, len(self._buffer), vars(self))
            for line in lines:
                if line and not self.is_closed:
                    pieces.append(self._read_line(line.decode(errors="replace")))
        except ModelError as error:
            self.error = error
        except (ValueError, TypeError, AttributeError, LookupError, RecursionError):
            self.error = ModelError(Cause.BROKEN_STREAM)
        text = "".join(pieces)
        self.text += text
        return text

    def flush(self) -> str:
        """Returns any text that is still buffered when the stream ends."""
        text = self.feed(b"\n")
        if self._body_start and self._body_start.lstrip().startswith((b"{", b"[")):
            self.error = server_error(self._body_start.decode(errors="replace"), 200)
        return text

    def turn(self) -> ModelTurn:
        if self.error:
            raise self.error
        if self.refusal:
            raise ModelError(Cause.DECLINED, f"The model declined: “{shorten(one_line(self.refusal), 300)}”")
        if not self.is_complete:
            raise ModelError(Cause.INTERRUPTED)
        if self.is_cut_short and self.calls:
            raise ModelError(Cause.INTERRUPTED, "The model ran out of room in the middle of a tool call.")
        return ModelTurn(self.text, self.calls, self.is_cut_short, self.raw_turn() if self.calls else ())

    def add_call(self, call: ToolCall) -> ToolCall:
        if len(self.calls) >= MAX_CALLS:
            raise ModelError(Cause.OTHER, "The model asked for too many things at once.")
        self.calls.append(call)
        return call

    def _read_line(self, line: str) -> str:
        name, _, value = line.partition(":")
        value = value.strip()
        if name == "error" or (name == "data" and self._next_is_error):
            raise server_error(value)
        if name == "event":
            self._next_is_error = value == "error"
        if name != "data" or not value:
            return ""
        self._body_start = None
        if value == "[DONE]":
            self.is_complete = self.is_closed = True
            return ""
        event = json.loads(value)
        if event.get("error") or event.get("type") == "error":
            raise server_error(value)
        return self.read_event(event)


def token_count(usage: Any, *path: str) -> int:
    """usage[a][b], or 0 where a server leaves it out or sends something else."""
    count = dig(usage, *path)
    return int(count) if isinstance(count, int | float) and 0 < count < 10**9 else 0
