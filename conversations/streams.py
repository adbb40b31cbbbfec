"""A reply's events as an HTTP response."""

from collections.abc import AsyncIterator, Callable
from typing import Any

from django.http import StreamingHttpResponse

from conversations.engine.events import Event
from conversations.models import Reply
from core.paging import parse_int
from core.streams import KEEP_ALIVE, event_stream


def reply_stream(
    request: Any, events: Callable[..., AsyncIterator[list[Event]]], reply: Reply
) -> StreamingHttpResponse:
    return event_stream(_encoded(events(reply, after=parse_int(request.headers.get("Last-Event-ID"), 0))))


async def _encoded(batches: AsyncIterator[list[Event]]) -> AsyncIterator[bytes]:
    async for batch in batches:
        yield b"".join(event.encode() for event in batch) or KEEP_ALIVE
