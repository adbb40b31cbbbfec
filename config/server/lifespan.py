"""Starts and stops the web process's background work: the reply runner and the task schedule."""

import gc
import signal
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

from django.urls import resolve

from config.celery import schedule_on_a_thread
from conversations import live
from conversations.engine.runner import runner
from core.bus import bus


@asynccontextmanager
async def lifespan() -> AsyncIterator[None]:
    resolve("/healthz")  # Imports every view now, so that the first visitor does not wait for it.
    async with runner.running():
        # Objects created at start-up are never freed, so exclude them from garbage collection.
        gc.freeze()
        # A reply allocates thousands of short-lived objects, so the default threshold collects needlessly.
        gc.set_threshold(20_000)
        # Beside a thread that computes, each query and each write to a socket waits this long for the
        # interpreter. At the default of 5 ms, that adds seconds to a reply.
        sys.setswitchinterval(0.0002)
        _install_shutdown_handlers()
        with schedule_on_a_thread():
            yield


def _install_shutdown_handlers() -> None:
    """Uses signals, because the ASGI shutdown event arrives only after all open streams have ended."""

    def on_signal(server_handler: Any, *args: Any) -> None:
        bus.soon(live.close_all_streams)
        bus.soon(runner.begin_shutdown)
        server_handler(*args)

    if threading.current_thread() is threading.main_thread():
        for number in (signal.SIGINT, signal.SIGTERM):
            if callable(server_handler := signal.getsignal(number)):
                signal.signal(number, partial(on_signal, server_handler))
