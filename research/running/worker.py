"""The event loop on which a Celery worker's process runs steps. `serve` has its own."""

import asyncio
import os
import threading
from functools import cache

from celery.signals import worker_process_shutdown, worker_shutdown

from conversations.engine.runner import runner

_lock = threading.Lock()


class Loop(threading.Thread):
    def __init__(self) -> None:
        super().__init__(name="replies", daemon=True)
        self._is_ready = threading.Event()
        for signal in (worker_process_shutdown, worker_shutdown):
            signal.connect(self._finish, weak=False)
        self.start()
        self._is_ready.wait()

    def run(self) -> None:
        asyncio.run(self._serve())

    async def _serve(self) -> None:
        self._loop, self._is_ending = asyncio.get_running_loop(), asyncio.Event()
        async with runner.running():
            self._is_ready.set()
            await self._is_ending.wait()

    def _finish(self, **kwargs: object) -> None:
        """Running steps get the same time to end as replies do when `serve` stops."""
        if self.is_alive():
            self._loop.call_soon_threadsafe(self._is_ending.set)
            self.join()


def ensure_loop() -> None:
    with _lock:
        _loop_of(os.getpid())


@cache
def _loop_of(process_id: int) -> Loop:
    return Loop()
