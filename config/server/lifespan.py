"""What runs beside the requests, for as long as the web process does."""

import gc
import signal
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
        # What start-up made lives for ever, so the collector need not look at it again.
        gc.freeze()
        # A reply makes thousands of objects and frees nearly all, so the default collects for nothing.
        gc.set_threshold(20_000)
        _wind_down_when_told_to_stop()
        with schedule_on_a_thread():
            yield


def _wind_down_when_told_to_stop() -> None:
    """ASGI says that the server is stopping only once its streams have ended, so listen for the signal."""

    def on_signal(servers_own: Any, *args: Any) -> None:
        bus.soon(live.close_all_streams)
        bus.soon(runner.wind_down)
        servers_own(*args)

    if threading.current_thread() is threading.main_thread():
        for number in (signal.SIGINT, signal.SIGTERM):
            if callable(servers_own := signal.getsignal(number)):
                signal.signal(number, partial(on_signal, servers_own))
