"""The organization that is measured. It opens pages, streams replies, and has an agent read the web."""

import asyncio
import time
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager
from typing import Any

import aiohttp

from benchmarks import driver, script
from benchmarks.neighbours.client import Client, Failed, describe
from benchmarks.neighbours.fakes import PAGE_PATH, PAGE_WAS_READ
from benchmarks.products.citewell_clients import RestPerson
from benchmarks.server import Server

KINDS = ("pages", "replies", "web reads")


class QuietOrg:
    def __init__(self, client: Client, fakes: Server) -> None:
        self.client, self.fakes = client, fakes
        self.fakes_late = 0.0
        self.delays: dict[str, list[float]] = defaultdict(list)
        self.sent: Counter[str] = Counter()
        self.lost: dict[str, Counter[str]] = defaultdict(Counter)

    @asynccontextmanager
    async def working(self) -> AsyncIterator[None]:
        """Starts each request by the clock. Waiting for the last one would count a long stall only once."""

        async def repeat(kind: str, action: Callable[[], Coroutine[Any, Any, float]], seconds: float) -> None:
            while not is_over:
                tasks.create_task(self._record(kind, action()))
                await asyncio.sleep(seconds)

        is_over = False
        await driver.take_tally(self.fakes)
        async with asyncio.TaskGroup() as tasks:
            # Different intervals, so that they seldom start together and wait for each other.
            tasks.create_task(repeat("pages", self.open_page, 0.25))
            tasks.create_task(repeat("replies", self.stream_reply, 0.9))
            tasks.create_task(repeat("web reads", self.read_the_web, 1.1))
            yield
            is_over = True
        self.fakes_late = driver.percentile((await driver.take_tally(self.fakes))["lateness"], 95) or 0

    async def _record(self, kind: str, action: Coroutine[Any, Any, float]) -> None:
        self.sent[kind] += 1
        try:
            async with asyncio.timeout(driver.REPLY_SECONDS):
                self.delays[kind].append(await action)
        except (aiohttp.ClientError, TimeoutError, Failed) as error:
            self.lost[kind][describe(error)] += 1

    async def open_page(self) -> float:
        started = time.monotonic()
        await self.client.open_page("/")
        return time.monotonic() - started

    async def stream_reply(self) -> float:
        """How late its first text or its end was, whichever was worse."""
        attempt = await driver.ask(RestPerson(self.client.api))
        if not attempt.failure:
            await driver.check_saved(attempt)
        if attempt.failure:
            raise Failed(attempt.failure)
        return max(attempt.first - script.IDEAL_FIRST, attempt.total - script.IDEAL_TOTAL)

    async def read_the_web(self) -> float:
        started = time.monotonic()
        conversation = await self.client.new_conversation()
        reply = await self.client.send(conversation, f"Read {self.fakes.url}{PAGE_PATH}")
        if await self.client.wait_for(reply) != PAGE_WAS_READ:
            raise Failed("the page was not read")
        return time.monotonic() - started
