"""Reads a streamed body as it comes, and hands it on in batches."""

import asyncio
import time

import aiohttp

BATCH_SECONDS = 0.1
EARLY = 0.01
MAX_PIECES = 1000


class Batches:
    """A task only collects the bytes, so parsing and sending cost once a batch and not once a chunk."""

    def __init__(self, content: aiohttp.StreamReader, longest_silence: float) -> None:
        self._longest_silence = longest_silence
        self._content = content
        self._pieces: list[bytes] = []
        self._wanted: asyncio.Future[None] | None = None
        self._is_urgent = False
        self._collecting = asyncio.create_task(self._collect())
        self._collecting.add_done_callback(self._wake)

    async def read(self, *, at_once: bool) -> bytes:
        """Empty at the end, which waits for no tick. A broken connection is raised after its last text."""
        if not (at_once or self._collecting.done()):
            # All replies share the ticks, so the process parses and writes for many of them in one go.
            # A timer can fire a little early, and the tick that it was for must not count as the next.
            await self._wait(BATCH_SECONDS - (time.monotonic() + EARLY) % BATCH_SECONDS + EARLY, urgent=False)
        if not (self._pieces or self._collecting.done()):
            await self._wait(self._longest_silence, urgent=True)
        if not self._pieces:
            if not self._collecting.done():
                raise TimeoutError
            self._collecting.result()
        data, self._pieces = b"".join(self._pieces), []
        return data

    def close(self) -> None:
        if not self._collecting.cancel() and not self._collecting.cancelled():
            self._collecting.exception()  # Seen, so that asyncio does not log it.

    async def _collect(self) -> None:
        while piece := await self._content.readany():
            self._pieces.append(piece)
            if self._is_urgent or len(self._pieces) >= MAX_PIECES:
                self._wake()
                await asyncio.sleep(0)

    async def _wait(self, seconds: float, *, urgent: bool) -> None:
        loop = asyncio.get_running_loop()
        self._wanted, self._is_urgent = loop.create_future(), urgent
        timer = loop.call_later(seconds, self._wake)
        try:
            await self._wanted
        finally:
            self._is_urgent = False
            timer.cancel()

    def _wake(self, *_: object) -> None:
        if self._wanted and not self._wanted.done():
            self._wanted.set_result(None)
