"""Responses that are streams of server-sent events."""

from collections.abc import AsyncIterator, Callable
from typing import Any

from django.http import StreamingHttpResponse

from conversations.engine.events import Event
from conversations.models import Reply
from orgs.paging import whole_number

# A comment, so that proxies do not close a quiet stream.
KEEP_ALIVE = b": waiting\n\n"


def event_stream(content: AsyncIterator[bytes]) -> StreamingHttpResponse:
    headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
    return StreamingHttpResponse(content, content_type="text/event-stream; charset=utf-8", headers=headers)


def reply_stream(
    request: Any, events: Callable[..., AsyncIterator[list[Event]]], reply: Reply
) -> StreamingHttpResponse:
    return event_stream(_encoded(events(reply, after=whole_number(request.headers.get("Last-Event-ID"), 0))))


async def _encoded(batches: AsyncIterator[list[Event]]) -> AsyncIterator[bytes]:
    async for batch in batches:
        yield b"".join(event.encode() for event in batch) or KEEP_ALIVE
