"""This process's event feeds: one for each reply that it writes, and copies of other processes' feeds.

A feed is copied only when a client of this process follows that reply, so a reply that is read in the
process that writes it causes no Redis traffic.
"""

import asyncio
from dataclasses import astuple
from typing import Any
from uuid import UUID
from weakref import WeakValueDictionary

from conversations.engine.events import Event, Feed
from core.bus import EVERYONE, bus

KEEP_FINISHED_SECONDS = 10


class Feeds:
    def __init__(self) -> None:
        self.local: dict[UUID, Feed] = {}
        # Mirrors of other processes' feeds. Each is dropped when its last reader disconnects.
        self._copies: WeakValueDictionary[UUID, Feed] = WeakValueDictionary()
        # For each reply written here, how many of its events have been sent to each other process.
        self._sent: dict[UUID, dict[str, int]] = {}
        bus.handlers |= {"watch": self._on_watch, "events": self._on_events}

    def open(self, reply_id: UUID) -> Feed:
        self.local[reply_id] = Feed(asyncio.get_running_loop())
        return self.local[reply_id]

    def retire(self, reply_id: UUID) -> None:
        def forget() -> None:
            self.local.pop(reply_id, None)
            self._sent.pop(reply_id, None)

        asyncio.get_running_loop().call_later(KEEP_FINISHED_SECONDS, forget)

    def get(self, reply_id: UUID) -> Feed:
        """The reply's feed. If another process writes it, asks that process for the missing events."""
        if reply_id in self.local:
            return self.local[reply_id]
        copy = self._copies.setdefault(reply_id, Feed())
        bus.send(EVERYONE, "watch", reply=str(reply_id), process=bus.name, has=len(copy.events))
        return copy

    def _on_watch(self, reply: str, process: str, has: int) -> None:
        reply_id = UUID(reply)
        if feed := self.local.get(reply_id):
            self._sent.setdefault(reply_id, {})[process] = has
            feed.on_append = lambda: self._forward(reply_id)
            self._forward(reply_id)

    def _forward(self, reply_id: UUID) -> None:
        events, sent = self.local[reply_id].events, self._sent[reply_id]
        for process, start in sent.items():
            if new := [astuple(event) for event in events[start:]]:
                bus.send(process, "events", reply=str(reply_id), start=start, events=new)
                sent[process] = start + len(new)

    def _on_events(self, reply: str, start: int, events: list[Any]) -> None:
        copy = self._copies.get(UUID(reply))
        # Ignore events that follow a gap. The reader then times out and requests the missing ones.
        if copy and start <= len(copy.events):
            for event in events[len(copy.events) - start :]:
                copy.append(Event(*event))


feeds = Feeds()
