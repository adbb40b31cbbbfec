"""The feeds in this process: of the replies that it writes, and copies of those that others write.

A copy is made only when someone here reads that reply, so a reply that is read where it is written
costs Redis nothing.
"""

import asyncio
from dataclasses import astuple
from typing import Any
from uuid import UUID
from weakref import WeakValueDictionary

from conversations.engine.events import Event, Feed
from core.bus import EVERYONE, bus

KEPT_AFTER_DONE = 10


class Feeds:
    def __init__(self) -> None:
        self.own: dict[UUID, Feed] = {}
        # A copy lives for as long as one of its readers does.
        self._copies: WeakValueDictionary[UUID, Feed] = WeakValueDictionary()
        # For each reply of ours, how many of its events each other process has been sent.
        self._sent: dict[UUID, dict[str, int]] = {}
        bus.handlers |= {"watch": self._on_watch, "events": self._on_events}

    def open(self, reply_id: UUID) -> Feed:
        self.own[reply_id] = Feed()
        return self.own[reply_id]

    def retire(self, reply_id: UUID) -> None:
        def forget() -> None:
            self.own.pop(reply_id, None)
            self._sent.pop(reply_id, None)

        asyncio.get_running_loop().call_later(KEPT_AFTER_DONE, forget)

    def get(self, reply_id: UUID) -> Feed:
        """The reply's feed. If it is another process's, that one is asked for what the copy lacks."""
        if reply_id in self.own:
            return self.own[reply_id]
        copy = self._copies.setdefault(reply_id, Feed())
        bus.send(EVERYONE, "watch", reply=str(reply_id), process=bus.name, has=len(copy.events))
        return copy

    def _on_watch(self, reply: str, process: str, has: int) -> None:
        reply_id = UUID(reply)
        if feed := self.own.get(reply_id):
            self._sent.setdefault(reply_id, {})[process] = has
            feed.on_append = lambda: self._forward(reply_id)
            self._forward(reply_id)

    def _forward(self, reply_id: UUID) -> None:
        events, sent = self.own[reply_id].events, self._sent[reply_id]
        for process, start in sent.items():
            if new := [astuple(event) for event in events[start:]]:
                bus.send(process, "events", reply=str(reply_id), start=start, events=new)
                sent[process] = len(events)

    def _on_events(self, reply: str, start: int, events: list[Any]) -> None:
        copy = self._copies.get(UUID(reply))
        # After a gap the copy goes quiet, and its reader asks again.
        if copy and start <= len(copy.events):
            for event in events[len(copy.events) - start :]:
                copy.append(Event(*event))


feeds = Feeds()
