"""Runs Django's ordinary, synchronous stack in one hop to a long-lived thread.

The stock ASGI handler takes a new thread and database connection for each request and changes thread
twice for each middleware, which costs more than most views do. Whatever waits, such as an event stream or
a `Later` response, is then finished on the event loop, holding neither a thread nor a connection.
"""

import asyncio
import logging
import time
from collections.abc import Coroutine
from typing import IO, Any, TypeVar

from django.conf import settings
from django.core.exceptions import RequestAborted
from django.core.handlers.asgi import ASGIHandler
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.http.response import HttpResponseBase

from config import monitoring
from orgs.logs import request_id
from orgs.threads import PAGES, Later, on_thread

log = logging.getLogger(__name__)

WAITS_FOR_ROOM = (0.5, 1.0, 0)

T = TypeVar("T")
Answered = tuple[HttpRequest | None, HttpResponseBase]


class TooLarge(Exception):
    pass


class _KeptOpen:
    """Django closes a body once it has read it, and this one may be read again."""

    def __init__(self, body: IO[bytes]) -> None:
        self.read, self.readline, self.seek, self.tell, self.seekable = (
            getattr(body, name) for name in ("read", "readline", "seek", "tell", "seekable")
        )

    def close(self) -> None:
        pass


class Handler(ASGIHandler):
    def __init__(self) -> None:
        self.load_middleware(is_async=False)

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        try:
            body = await self.read_body(_bounded(receive))
        except RequestAborted:
            return
        except TooLarge:
            detail = f"The request is larger than {settings.MAX_REQUEST_BYTES // 2**20} MB."
            refusal = JsonResponse({"detail": detail}, status=413)
            monitoring.record(None, refusal, 0)
            return await self.send_response(refusal, send)

        started = time.perf_counter()
        with body:
            request, response = await self.respond_when_there_is_room(scope, body)
        seconds = time.perf_counter() - started
        if isinstance(response, Later):
            finishing = _finished(response)
            finished = await (_while_connected(finishing, receive) if response.needs_listener else finishing)
            response = finished or HttpResponse(status=499)
        monitoring.record(request, response, seconds)
        if response.streaming:
            await _while_connected(self.send_response(response, send), receive)
        else:
            await self.send_response(response, send)

    async def respond_when_there_is_room(self, scope: Any, body: IO[bytes]) -> Answered:
        """A busy view has stored nothing. Its request waits here, off the threads, and tries again."""
        for wait in WAITS_FOR_ROOM:
            request, response = await on_thread(PAGES, self.respond, scope, body)
            if not (wait and response.status_code == 503 and "Retry-After" in response):
                break
            await asyncio.sleep(wait)
        return request, response

    def respond(self, scope: Any, body: IO[bytes]) -> Answered:
        body.seek(0)
        request, refusal = self.create_request(scope, _KeptOpen(body))  # type: ignore[arg-type]
        response = self.get_response(request) if request else refusal
        assert response is not None
        response.close()
        return request, response


async def _while_connected(work: Coroutine[Any, Any, T], receive: Any) -> T | None:
    working, disconnect = asyncio.create_task(work), asyncio.create_task(receive())
    disconnect.add_done_callback(lambda _: working.cancel())
    try:
        return await working
    except asyncio.CancelledError:
        return None
    finally:
        disconnect.cancel()


async def _finished(response: Later) -> HttpResponseBase:
    request_id.set(response.get("X-Request-ID", ""))
    try:
        await response.finish()
    except Exception:
        log.exception("A request failed.")
        detail, headers = "Something went wrong in Citewell.", {"X-Request-ID": request_id.get()}
        return JsonResponse({"detail": detail}, status=500, headers=headers)
    return response


def _bounded(receive: Any) -> Any:
    size = 0

    async def receive_bounded() -> Any:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        if size > settings.MAX_REQUEST_BYTES:
            raise TooLarge
        return message

    return receive_bounded
