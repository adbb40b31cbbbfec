"""The two ways between the event loop and Django's synchronous code."""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import Context
from typing import Any, TypeVar
from uuid import UUID

from django.db import close_old_connections
from django.http import HttpResponse
from django_scopes import scope

T = TypeVar("T")

# Apart, so that slow pages cannot hold up replies that are being written.
PAGES = ThreadPoolExecutor(8, "page")
LONG_JOBS = ThreadPoolExecutor(1, "long-job")
_DATABASE = ThreadPoolExecutor(4, "database")


async def on_thread(pool: ThreadPoolExecutor, function: Callable[..., T], *args: Any) -> T:
    def run() -> T:
        try:
            return function(*args)
        finally:
            close_old_connections()

    return await asyncio.get_running_loop().run_in_executor(pool, Context().run, run)


async def in_org(org_id: UUID | None, function: Callable[..., T], /, *args: Any, **kwargs: Any) -> T:
    """How async code reaches the ORM: a whole function, in the organization's scope (None: all of them)."""

    def scoped() -> T:
        with scope(org=org_id):
            return function(*args, **kwargs)

    return await on_thread(_DATABASE, scoped)


class Later(HttpResponse):
    """What a view returns when its answer has to wait for the network. The event loop finishes it."""

    def __init__(
        self, answer: Callable[[], Awaitable[HttpResponse]], *, needs_listener: bool = False
    ) -> None:
        super().__init__()
        self.answer = answer
        # Most work has to finish even if its sender hangs up. This says that it is to be cancelled.
        self.needs_listener = needs_listener

    async def finish(self) -> None:
        response = await self.answer()
        self.status_code = response.status_code
        self.content = response.content
        for name, value in response.items():
            self[name] = value
        self["Content-Length"] = len(self.content)
