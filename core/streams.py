"""Responses that are streams of server-sent events."""

from collections.abc import AsyncIterator

from django.http import StreamingHttpResponse

# An SSE comment line, sent so that proxies do not close an idle stream.
KEEP_ALIVE = b": waiting\n\n"


def event_stream(content: AsyncIterator[bytes]) -> StreamingHttpResponse:
    headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
    return StreamingHttpResponse(content, content_type="text/event-stream; charset=utf-8", headers=headers)
