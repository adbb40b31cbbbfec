"""Redis pub/sub between web processes. Without Redis there is only one process, so nothing is sent.

Messages are not stored and may be lost: a caller that needs an answer retries or reads the database.
"""

import asyncio
import json
import logging
import secrets
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from contextvars import Context
from functools import partial
from typing import Any

from django.conf import settings

log = logging.getLogger(__name__)

EVERYONE = "all"


class Bus:
    def __init__(self) -> None:
        self.name = ""
        self.handlers: dict[str, Callable[..., None]] = {}
        self._loop: asyncio.AbstractEventLoop | None = None
        self._outbox: asyncio.Queue[tuple[str, str]] | None = None

    @property
    def is_running(self) -> bool:
        return bool(self._loop and self._loop.is_running())

    def send(self, to: str, topic: str, **fields: Any) -> None:
        if self._outbox:
            with suppress(asyncio.QueueFull):
                self._outbox.put_nowait((f"citewell:{to}", json.dumps([self.name, topic, fields])))

    def broadcast(self, topic: str, **fields: Any) -> None:
        """Runs the topic's handler in every process, including this one. Thread-safe."""

        def broadcast() -> None:
            self.handlers[topic](**fields)
            self.send(EVERYONE, topic, **fields)

        self.soon(broadcast)

    def soon(self, function: Callable[..., object], *args: Any) -> None:
        """Schedules a call on the event loop, from any thread. It inherits no request's context or scope."""
        if not self._loop:
            raise RuntimeError("This process has no event loop for the bus: it is not serving requests.")
        self._loop.call_soon_threadsafe(function, *args, context=Context())

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[None]:
        # Named here: the processes of a Celery worker are forks, and would share one name.
        self._loop, self.name = asyncio.get_running_loop(), secrets.token_hex(8)
        if not settings.REDIS_URL:
            yield
            return
        from redis.asyncio import Redis

        redis = Redis.from_url(settings.REDIS_URL, socket_connect_timeout=2, health_check_interval=10)
        self._outbox = asyncio.Queue(10_000)
        tasks = [asyncio.create_task(_retry_forever(job, redis)) for job in (self._listen, self._publish)]
        try:
            yield
            with suppress(TimeoutError):
                await asyncio.wait_for(self._outbox.join(), 1)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
            self._outbox = None
            await redis.aclose()

    async def _listen(self, redis: Any) -> None:
        async with redis.pubsub(ignore_subscribe_messages=True) as channel:
            await channel.subscribe(f"citewell:{EVERYONE}", f"citewell:{self.name}")
            while True:
                if message := await channel.get_message(timeout=4):
                    sender, topic, fields = json.loads(message["data"])
                    if sender != self.name and topic in self.handlers:
                        # Not called here: a handler's error would end the subscription.
                        asyncio.get_running_loop().call_soon(partial(self.handlers[topic], **fields))

    async def _publish(self, redis: Any) -> None:
        while self._outbox:
            batch = [await self._outbox.get()]
            batch += [self._outbox.get_nowait() for _ in range(self._outbox.qsize())]
            pipeline = redis.pipeline(transaction=False)
            for channel, message in batch:
                pipeline.publish(channel, message)
            try:
                await pipeline.execute()
            finally:
                for _ in batch:
                    self._outbox.task_done()


async def _retry_forever(job: Callable[[Any], Any], redis: Any) -> None:
    while True:
        try:
            await job(redis)
        except Exception as error:
            log.warning("Redis cannot be reached (%s). Trying again.", type(error).__name__)
            await asyncio.sleep(1)


bus = Bus()
