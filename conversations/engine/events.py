"""A reply's events: numbered, kept while it runs, and read by any number of readers at their own pace."""

import asyncio
import json
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

# An id is (text length so far) * IDS_PER_OFFSET + (events at that length). This lets a reader
# resume from the stored text alone, long after the events are gone.
IDS_PER_OFFSET = 10_000


@dataclass(frozen=True, slots=True)
class Event:
    id: int
    kind: str
    data: dict[str, Any]

    def encode(self) -> bytes:
        return f"id: {self.id}\nevent: {self.kind}\ndata: {json.dumps(self.data)}\n\n".encode()


def closing_events(reply: dict[str, Any], *, after: int) -> list[Event]:
    """The remaining events of a finished reply, for a reader whose last event id is `after`."""
    end = len(reply["text"]) * IDS_PER_OFFSET
    rest = reply["text"][after // IDS_PER_OFFSET :]
    done = Event(max(end + IDS_PER_OFFSET - 1, after), "done", reply)
    return [Event(end, "delta", {"text": rest}), done] if rest else [done]


class Feed:
    """Given its `loop`, it can be published to from another thread."""

    def __init__(self, loop: asyncio.AbstractEventLoop | None = None) -> None:
        self.events: list[Event] = []
        self.on_append: Callable[[], None] | None = None
        self._readers: set[asyncio.Future[None]] = set()
        self._loop, self._thread = loop, threading.get_ident()

    @property
    def last_id(self) -> int:
        return self.events[-1].id if self.events else 0

    def publish(self, kind: str, data: dict[str, Any]) -> None:
        if kind == "delta":
            offset = self.last_id // IDS_PER_OFFSET + len(data["text"])
            self.append(Event(offset * IDS_PER_OFFSET, kind, data))
        elif (self.last_id + 2) % IDS_PER_OFFSET:  # The last id at each offset is reserved for `done`.
            self.append(Event(self.last_id + 1, kind, data))

    def close(self, reply: dict[str, Any]) -> None:
        for event in closing_events(reply, after=self.last_id):
            self.append(event)

    def append(self, event: Event) -> None:
        self.events.append(event)
        if self._loop and threading.get_ident() != self._thread:
            self._loop.call_soon_threadsafe(self._notify)
        else:
            self._notify()

    def _notify(self) -> None:
        for reader in self._readers:
            _wake(reader)
        if self.on_append:
            self.on_append()

    async def wait(self, seconds: float) -> None:
        """Returns at the next event, or after `seconds`."""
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
