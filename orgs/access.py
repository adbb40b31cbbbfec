"""Judges access again during what outlasts a request's own check: an open stream, or a running reply."""

import time
from collections import Counter
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from typing import TypeVar
from uuid import UUID

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import Http404

from core.bus import bus
from core.threads import in_org

T = TypeVar("T")

# An announcement can be lost, and a sign-out or a command makes none.
TRUSTED_SECONDS = 5

_changes: Counter[UUID] = Counter()
# Called on the event loop, with the organization, in every process.
on_change: list[Callable[[UUID], None]] = []


class Access:
    """`require` reads the database, and raises PermissionDenied or Http404 once access has ended."""

    def __init__(self, org_id: UUID, require: Callable[[], object]) -> None:
        self.org_id, self._require = org_id, require
        self._changes_seen, self._judged_at = _changes[org_id], time.monotonic()

    async def holds(self) -> bool:
        """Cheap enough for every event of a stream."""
        is_recent = time.monotonic() - self._judged_at < TRUSTED_SECONDS
        return (is_recent and self._changes_seen == _changes[self.org_id]) or await self.holds_now()

    async def holds_now(self) -> bool:
        changes, now = _changes[self.org_id], time.monotonic()
        try:
            await in_org(self.org_id, self._require)
        except (PermissionDenied, Http404):
            return False
        self._changes_seen, self._judged_at = changes, now
        return True

    async def guard(self, stream: AsyncGenerator[T]) -> AsyncGenerator[T]:
        """The stream, until access ends."""
        async with aclosing(stream):
            async for item in stream:
                if not await self.holds():
                    return
                yield item


def announce_change(org_id: UUID) -> None:
    """Call it from any action that can take access away."""
    if bus.is_running:
        transaction.on_commit(lambda: bus.broadcast("access", org=str(org_id)))


def _on_announcement(org: str) -> None:
    _changes[UUID(org)] += 1
    for listener in on_change:
        listener(UUID(org))


bus.handlers["access"] = _on_announcement
