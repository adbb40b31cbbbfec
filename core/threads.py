"""Runs Django's synchronous code on thread pools, for callers on the event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import Context
from typing import Any, TypeVar
from uuid import UUID

from django.db import close_old_connections
from django_scopes import scope

T = TypeVar("T")

# Separate pools, so that slow pages cannot block the database calls of running replies.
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
    """Runs ORM code for an async caller, in the organization's scope (None: all organizations)."""

    def scoped() -> T:
        with scope(org=org_id):
            return function(*args, **kwargs)

    return await on_thread(_DATABASE, scoped)
