"""Reads a streamed response body in timed batches."""

import asyncio
import time

import aiohttp

BATCH_SECONDS = 0.1
TIMER_SLACK = 0.01
MAX_CHUNKS = 1000
# With this much unread, nothing more is taken from the server.
MAX_BATCH_BYTES = 256 * 1024


class BatchReader:
    """Buffers bytes in a background task, so that parsing and sending run once per batch, not per chunk."""

    def __init__(self, content: aiohttp.StreamReader, idle_timeout: float) -> None:
        self._idle_timeout = idle_timeout
        self._content = content
        self._chunks: list[bytes] = []
        self._size = 0
        self._has_room = asyncio.Event()
        self._waiter: asyncio.Future[None] | None = None
        self._wake_on_data = False
        self._collector = asyncio.create_task(self._collect())
        self._collector.add_done_callback(self._wake)

    async def read(self, *, immediately: bool) -> bytes:
        """The next batch, or b"" at the end. A connection error is raised after the data before it."""
        if not (immediately or self._collector.done() or self._size >= MAX_BATCH_BYTES):
            # Wait for the next tick of a clock that all replies share, so the process handles them together.
            # A timer can fire slightly early: the slack stops its tick from counting again as the next one.
            until_tick = BATCH_SECONDS - (time.monotonic() + TIMER_SLACK) % BATCH_SECONDS + TIMER_SLACK
            await self._wait(until_tick, wake_on_data=False)
        if not (self._chunks or self._collector.done()):
            await self._wait(self._idle_timeout, wake_on_data=True)
        if not self._chunks:
            if not self._collector.done():
                raise TimeoutError
            self._collector.result()
        data, self._chunks, self._size = b"".join(self._chunks), [], 0
        self._has_room.set()
        return data

    def close(self) -> None:
        if not self._collector.cancel() and not self._collector.cancelled():
            self._collector.exception()  # Retrieve it, or asyncio logs it as unhandled.

    async def _collect(self) -> None:
        while chunk := await self._content.readany():
            self._chunks.append(chunk)
            self._size += len(chunk)
            if self._size >= MAX_BATCH_BYTES:
                self._has_room.clear()
                self._wake()
                await self._has_room.wait()
            elif self._wake_on_data or len(self._chunks) >= MAX_CHUNKS:
                self._wake()
                await asyncio.sleep(0)

    async def _wait(self, seconds: float, *, wake_on_data: bool) -> None:
        loop = asyncio.get_running_loop()
        self._waiter, self._wake_on_data = loop.create_future(), wake_on_data
        timer = loop.call_later(seconds, self._wake)
        try:
            await self._waiter
        finally:
            self._wake_on_data = False
            timer.cancel()

    def _wake(self, *_: object) -> None:
        if self._waiter and not self._waiter.done():
            self._waiter.set_result(None)
