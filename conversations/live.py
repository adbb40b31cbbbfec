"""Tells a conversation's open pages which message to fetch again. The events carry no message text."""

import asyncio
import time
from collections import defaultdict
from collections.abc import AsyncGenerator
from contextlib import suppress
from uuid import UUID

from django.db import transaction
from django.http import Http404
from django.utils import timezone

from conversations.models import Channel, Conversation
from core.bus import bus
from core.streams import KEEP_ALIVE
from core.threads import in_org

# When a stream ends the page reconnects, which rechecks its access and catches up on lost events.
STREAM_SECONDS = 120
# Sent in the place of a message's id.
ATTACHMENTS, EVERYTHING = "attachments", "everything"

_watchers: defaultdict[str, set[asyncio.Queue[str]]] = defaultdict(set)


def changed(conversation: Conversation, message_id: UUID | str, **fields: str | bool) -> None:
    if not Conversation.objects.filter(id=conversation.id).update(updated_at=timezone.now(), **fields):
        raise Http404("This conversation has been deleted.")
    if conversation.channel == Channel.APP:
        transaction.on_commit(
            lambda: bus.broadcast("changed", conversation=str(conversation.id), message=str(message_id))
        )


def _on_changed(conversation: str, message: str) -> None:
    for queue in _watchers.get(conversation, ()):
        with suppress(asyncio.QueueFull):
            queue.put_nowait(message)


def close_all_streams() -> None:
    """For shutdown: the server waits for open streams, and these would keep it waiting."""
    for conversation in _watchers:
        _on_changed(conversation, "")


def _last_changed(conversation_id: UUID) -> float:
    conversation = Conversation.objects.filter(id=conversation_id).first()
    return conversation.updated_at.timestamp() if conversation else 0


async def watch(conversation: Conversation) -> AsyncGenerator[bytes]:
    key, queue, end = str(conversation.id), asyncio.Queue[str](100), time.monotonic() + STREAM_SECONDS
    _watchers[key].add(queue)
    try:
        # Read after subscribing, so that every change is either before this timestamp or in the queue.
        latest = await in_org(conversation.org_id, _last_changed, conversation.id)
        yield f"retry: 1000\nevent: at\ndata: {latest:.6f}\n\n".encode()
        while time.monotonic() < end:
            try:
                if not (message := await asyncio.wait_for(queue.get(), 20)):
                    return
                yield f"event: changed\ndata: {message}\n\n".encode()
            except TimeoutError:
                yield KEEP_ALIVE
    finally:
        _watchers[key].discard(queue)
        if not _watchers[key]:
            del _watchers[key]


bus.handlers["changed"] = _on_changed
