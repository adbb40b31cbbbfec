"""Runs synchronous code on thread pools, for callers on the event loop."""

import asyncio
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from contextvars import Context
from functools import partial
from typing import Any, TypeVar
from uuid import UUID

from django.db import close_old_connections
from django_scopes import scope

from core.fair_pool import FairPool

T = TypeVar("T")

# Separate pools, so that slow pages cannot block the database calls of running replies.
PAGES = FairPool("page", threads=8, share=4)
LONG_JOBS = FairPool("long-job", threads=2, share=1)
_DATABASE = FairPool("database", threads=4, share=3)
_COMPUTING = FairPool("computing", threads=2, share=1)

# Parsing this many characters takes about 10 ms.
MAX_INLINE_SIZE = 5000


def is_serving_others() -> bool:
    """Whether a request or a reply is at work on another thread, and so may be waiting for the database."""
    return bool(PAGES.others_running or _DATABASE.others_running)


def start(pool: FairPool, owner: Hashable, function: Callable[..., T], *args: Any) -> Future[T]:
    """The call inherits no request's context or scope."""

    def run() -> T:
        try:
            return function(*args)
        finally:
            close_old_connections()

    return pool.submit(owner, partial(Context().run, run))


async def on_thread(pool: FairPool, owner: Hashable, function: Callable[..., T], *args: Any) -> T:
    return await asyncio.wrap_future(start(pool, owner, function, *args))


async def in_org(org_id: UUID | None, function: Callable[..., T], /, *args: Any, **kwargs: Any) -> T:
    """Runs ORM code for an async caller, in the organization's scope (None: all organizations)."""

    def scoped() -> T:
        with scope(org=org_id):
            return function(*args, **kwargs)

    return await on_thread(_DATABASE, org_id, scoped)


async def compute(org_id: UUID, size: int, function: Callable[..., T], /, *args: Any) -> T:
    """Runs work that grows with `size` characters of input, on a thread unless it is small."""
    if size <= MAX_INLINE_SIZE:
        return function(*args)
    job = _COMPUTING.submit(org_id, partial(function, *args))
    try:
        return await asyncio.wrap_future(job)
    except asyncio.CancelledError:
        # A thread cannot be interrupted. Wait for it, as the caller goes on to use what it is changing.
        if not job.cancel():
            await asyncio.wait([asyncio.wrap_future(job)])
        raise
