"""Runs Django's ordinary, synchronous stack in one hop to a long-lived thread.

The stock ASGI handler takes a new thread and database connection for each request and changes thread
twice for each middleware, which costs more than most views do. Whatever waits, such as an event stream or
a `Later` response, is then finished on the event loop, holding neither a thread nor a connection.
"""

import asyncio
from contextlib import suppress
from typing import IO, Any

from django.conf import settings
from django.core.exceptions import RequestAborted
from django.core.handlers.asgi import ASGIHandler
from django.http import JsonResponse
from django.http.response import HttpResponseBase

from orgs.threads import PAGES, Later, on_thread


class TooLarge(Exception):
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
            return await self.send_response(JsonResponse({"detail": detail}, status=413), send)

        response = await on_thread(PAGES, self.respond, scope, body)
        if isinstance(response, Later):
            await response.finish()
        if response.streaming:
            await self.stream(response, receive, send)
        else:
            await self.send_response(response, send)

    def respond(self, scope: Any, body: IO[bytes]) -> HttpResponseBase:
        with body:
            request, refusal = self.create_request(scope, body)
            response = self.get_response(request) if request else refusal
            assert response is not None
            response.close()
            return response

    async def stream(self, response: HttpResponseBase, receive: Any, send: Any) -> None:
        sending = asyncio.create_task(self.send_response(response, send))
        disconnect = asyncio.create_task(receive())
        disconnect.add_done_callback(lambda _: sending.cancel())
        try:
            with suppress(asyncio.CancelledError):
                await sending
        finally:
            disconnect.cancel()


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
