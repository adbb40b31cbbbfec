"""Runs Django's synchronous middleware and view in a single call on a long-lived worker thread.

The stock ASGI handler takes a new thread and database connection for each request and changes thread
twice for each middleware, which costs more than most views do. Responses that wait (event streams and
`DeferredResponse`) are then finished on the event loop, holding neither a thread nor a connection.
"""

import asyncio
import logging
import time
from collections.abc import Callable, Coroutine
from typing import IO, Any, TypeVar

from django.conf import settings
from django.core.exceptions import RequestAborted
from django.core.handlers.asgi import ASGIHandler
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase

from config.server import errors, monitoring, outages, probes
from core.deferred import DeferredResponse
from core.errors import is_busy
from core.logs import request_id
from core.threads import PAGES, on_thread

log = logging.getLogger(__name__)

# Seconds to wait after each attempt that raised Busy. 0 marks the last attempt.
BUSY_RETRY_DELAYS = (0.5, 1.0, 0)

T = TypeVar("T")
RequestAndResponse = tuple[HttpRequest | None, HttpResponseBase]


class RequestTooLarge(Exception):
    pass


class _UnclosableBody:
    """Ignores close(): Django closes a request body after reading it, but a retry must read it again."""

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
            body = await self.read_body(_limit_body_size(receive))
        except RequestAborted:
            return
        except RequestTooLarge:
            detail = f"The request is larger than {settings.MAX_REQUEST_BYTES // 2**20} MB."
            return await self.refuse(errors.json_error(scope["path"], 413, detail), send)
        except OSError as error:  # A large body goes to a temporary file.
            log.exception("A request could not be stored.")
            return await self.refuse(errors.failure(scope["path"], error), send)

        started = time.perf_counter()
        with body:
            request, response = await self.respond_retrying_if_busy(scope, body)
        seconds = time.perf_counter() - started
        try:
            await self.finish_and_send(request, response, seconds, receive, send)
        finally:
            if _outlives_view(response):
                await _run_for(scope, response.close)

    async def refuse(self, response: HttpResponse, send: Any) -> None:
        monitoring.record(None, response, 0)
        await self.send_response(response, send)

    async def respond_retrying_if_busy(self, scope: Any, body: IO[bytes]) -> RequestAndResponse:
        """A view that raised Busy has stored nothing, so its request waits here and is replayed."""
        for wait in BUSY_RETRY_DELAYS:
            request, response = await _run_for(scope, self.respond, scope, body)
            if not (wait and is_busy(response)):
                break
            await asyncio.sleep(wait)
        return request, response

    def respond(self, scope: Any, body: IO[bytes]) -> RequestAndResponse:
        body.seek(0)
        outages.patience.set(outages.REQUEST_PATIENCE)
        request, error_response = self.create_request(scope, _UnclosableBody(body))  # type: ignore[arg-type]
        response = self.get_response(request) if request else error_response
        assert response is not None
        errors.ensure_json(scope["path"], response)
        if not _outlives_view(response):
            response.close()  # The content is complete, and closing here saves a second thread switch.
        return request, response

    async def finish_and_send(
        self, request: HttpRequest | None, response: HttpResponseBase, seconds: float, receive: Any, send: Any
    ) -> None:
        if request and isinstance(response, DeferredResponse):
            finishing = _finish_deferred(request, response)
            if response.cancel_on_disconnect:
                response = await _while_connected(finishing, receive) or HttpResponse(status=499)
            else:
                response = await finishing
        monitoring.record(request, response, seconds)
        if response.streaming:
            await _while_connected(self.send_response(response, send), receive)
        else:
            await self.send_response(response, send)


async def _run_for(scope: Any, function: Callable[..., T], *args: Any) -> T:
    if scope["path"] in probes.WITHOUT_A_THREAD:
        return function(*args)
    return await on_thread(PAGES, _client_of(scope), function, *args)


def _client_of(scope: Any) -> object:
    """Whose turn the request takes. Its organization is not known until a thread has looked it up."""
    headers = dict(scope["headers"])
    address, _ = scope.get("client") or ("", 0)
    return headers.get(b"authorization") or headers.get(b"cookie") or address


def _outlives_view(response: HttpResponseBase) -> bool:
    return response.streaming or isinstance(response, DeferredResponse)


async def _while_connected(work: Coroutine[Any, Any, T], receive: Any) -> T | None:
    task, disconnect = asyncio.create_task(work), asyncio.create_task(receive())
    disconnect.add_done_callback(lambda _: task.cancel())
    try:
        return await task
    except asyncio.CancelledError:
        return None
    finally:
        disconnect.cancel()


async def _finish_deferred(request: HttpRequest, response: DeferredResponse) -> HttpResponseBase:
    request_id.set(response.get("X-Request-ID", ""))
    try:
        await response.finish()
    except Exception as error:
        log.exception("A request failed.")
        failure = errors.failure_for(request, error)
        failure["X-Request-ID"] = request_id.get()
        return failure
    errors.ensure_json(request.path, response)
    return response


def _limit_body_size(receive: Any) -> Any:
    size = 0

    async def receive_limited() -> Any:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        if size > settings.MAX_REQUEST_BYTES:
            raise RequestTooLarge
        return message

    return receive_limited
