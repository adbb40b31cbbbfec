"""Responses that are streams of server-sent events."""

from collections.abc import AsyncIterator

from django.http import StreamingHttpResponse

# A comment, so that proxies do not close a quiet stream.
KEEP_ALIVE = b": waiting\n\n"


def event_stream(content: AsyncIterator[bytes]) -> StreamingHttpResponse:
    headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
    return StreamingHttpResponse(content, content_type="text/event-stream; charset=utf-8", headers=headers)
