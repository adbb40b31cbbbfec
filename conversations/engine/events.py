"""A reply's events: numbered, kept while it runs, and read by any number of readers at their own pace."""

import asyncio
import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

# An id is the length of the text so far, then a count of the events at that length. So a reader can
# resume from the stored text alone, long after the events are gone.
PER_OFFSET = 10_000


@dataclass(frozen=True, slots=True)
class Event:
    id: int
    kind: str
    data: dict[str, Any]

    def encode(self) -> bytes:
        return f"id: {self.id}\nevent: {self.kind}\ndata: {json.dumps(self.data)}\n\n".encode()


def closing_events(reply: dict[str, Any], *, after: int) -> list[Event]:
    """What a reader who has seen event `after` still lacks of a finished reply."""
    end = len(reply["text"]) * PER_OFFSET
    rest = reply["text"][after // PER_OFFSET :]
    done = Event(max(end + PER_OFFSET - 1, after), "done", reply)
    return [Event(end, "delta", {"text": rest}), done] if rest else [done]


class Feed:
    def __init__(self) -> None:
        self.events: list[Event] = []
        self.on_append: Callable[[], None] | None = None
        self._readers: set[asyncio.Future[None]] = set()

    @property
    def last_id(self) -> int:
        return self.events[-1].id if self.events else 0

    def publish(self, kind: str, data: dict[str, Any]) -> None:
        if kind == "delta":
            self.append(Event((self.last_id // PER_OFFSET + len(data["text"])) * PER_OFFSET, kind, data))
        elif (self.last_id + 2) % PER_OFFSET:
            self.append(Event(self.last_id + 1, kind, data))

    def close(self, reply: dict[str, Any]) -> None:
        for event in closing_events(reply, after=self.last_id):
            self.append(event)

    def append(self, event: Event) -> None:
        self.events.append(event)
        for reader in self._readers:
            _wake(reader)
        if self.on_append:
            self.on_append()

    async def wait(self, seconds: float) -> None:
        """Until there is a new event, or the time has passed."""
        loop = asyncio.get_running_loop()
        reader = loop.create_future()
        timer = loop.call_later(seconds, _wake, reader)
        self._readers.add(reader)
        try:
            await reader
        finally:
            timer.cancel()
            self._readers.discard(reader)


def _wake(reader: asyncio.Future[None]) -> None:
    if not reader.done():
        reader.set_result(None)
