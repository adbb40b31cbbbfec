"""Puts a load of people on a product, times each reply, and checks them all afterwards."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack
from dataclasses import dataclass, field
from statistics import quantiles
from typing import Any, Protocol

import aiohttp

from benchmarks import script
from benchmarks.server import Server

REPLY_SECONDS = 180
# A product may go on working after its last event, and that is part of the cost.
SETTLE_SECONDS = 0.5


class Person(Protocol):
    """Someone who is signed in at one of a product's interfaces."""

    async def ask(self, on_text: Callable[[str], None]) -> str:
        """Asks the script's question in a new conversation. Returns an id once the reply has ended."""
        ...

    async def is_saved(self, reply_id: str) -> bool:
        """Whether the product has stored the reply as finished, with the exact answer and its sources."""
        ...


class Product(Protocol):
    name: str
    server: Server

    def serving(self, people: int) -> AbstractAsyncContextManager[None]:
        """Runs the server, with an account for each person."""
        ...

    def person(self, index: int) -> AbstractAsyncContextManager[Person]: ...


@dataclass(frozen=True, slots=True)
class Load:
    """People start evenly over the ramp, and each asks again as soon as a reply ends."""

    people: int = 25
    replies_each: int = 2
    ramp_seconds: float = 5


HEADLINE = Load()
WARM_UP = Load(people=10, replies_each=1, ramp_seconds=1)


@dataclass(slots=True)
class Attempt:
    person: Person
    started: float = field(default_factory=time.monotonic)
    id: str = ""
    text: str = ""
    first: float = 0
    total: float = 0
    failure: str = ""

    def on_text(self, text: str) -> None:
        if text and not self.text:
            self.first = time.monotonic() - self.started
        self.text += text


@dataclass(frozen=True, slots=True)
class Run:
    """Delays are seconds over the ideal, of the replies that streamed in full. None if none did."""

    product: str
    people: int
    sent: int
    searches: int
    failures: dict[str, int]
    cpu_ms: float
    first_p50: float | None
    first_p95: float | None
    total_p50: float | None
    total_p95: float | None
    fakes_late_p95: float | None

    @property
    def is_sound(self) -> bool:
        return not self.failures and self.searches == self.sent


def session(url: str, token: str = "") -> aiohttp.ClientSession:
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    # uvicorn closes an idle connection after 5 s, about the length of a reply. Reusing one just then fails.
    connector = aiohttp.TCPConnector(keepalive_timeout=2)
    return aiohttp.ClientSession(url, connector=connector, headers=headers, raise_for_status=True)


async def call(http: aiohttp.ClientSession, method: str, path: str, body: Any = None) -> Any:
    async with http.request(method, path, json=body) as response:
        return await response.json()


def percentile(values: list[float], percent: int) -> float | None:
    if len(values) < 2:
        return values[0] if values else None
    return quantiles(values, n=100, method="inclusive")[percent - 1]


async def measure(product: Product, load: Load, fakes: Server) -> Run:
    async with AsyncExitStack() as stack:
        people = [await stack.enter_async_context(product.person(index)) for index in range(load.people)]
        await take_tally(fakes)
        cpu = product.server.cpu_seconds()
        visits = await asyncio.gather(*(_visit(person, index, load) for index, person in enumerate(people)))
        await asyncio.sleep(SETTLE_SECONDS)
        cpu = product.server.cpu_seconds() - cpu
        tally = await take_tally(fakes)
        attempts = [attempt for visit in visits for attempt in visit]
        streamed = [attempt for attempt in attempts if not attempt.failure]
        for attempt in streamed:
            await check_saved(attempt)

    first = [attempt.first - script.IDEAL_FIRST for attempt in streamed]
    total = [attempt.total - script.IDEAL_TOTAL for attempt in streamed]
    return Run(
        product=product.name,
        people=load.people,
        sent=len(attempts),
        searches=tally["searches"],
        failures=dict(Counter(attempt.failure for attempt in attempts if attempt.failure)),
        cpu_ms=1000 * cpu / len(attempts),
        first_p50=percentile(first, 50),
        first_p95=percentile(first, 95),
        total_p50=percentile(total, 50),
        total_p95=percentile(total, 95),
        fakes_late_p95=percentile(tally["lateness"], 95),
    )


async def _visit(person: Person, index: int, load: Load) -> list[Attempt]:
    await asyncio.sleep(load.ramp_seconds * index / load.people)
    return [await ask(person) for _ in range(load.replies_each)]


async def ask(person: Person) -> Attempt:
    attempt = Attempt(person)
    try:
        async with asyncio.timeout(REPLY_SECONDS):
            attempt.id = await person.ask(attempt.on_text)
    except aiohttp.ClientResponseError as error:
        attempt.failure = f"refused with HTTP {error.status}"
    except TimeoutError:
        attempt.failure = "timed out"
    except (aiohttp.ClientError, ConnectionError) as error:
        attempt.failure = f"cut off ({type(error).__name__})"
    else:
        attempt.total = time.monotonic() - attempt.started
        attempt.failure = "" if attempt.text == script.ANSWER else "wrong text"
    return attempt


async def check_saved(attempt: Attempt) -> None:
    try:
        if not await attempt.person.is_saved(attempt.id):
            attempt.failure = "streamed but not saved"
    except aiohttp.ClientError:
        attempt.failure = "could not be read back"


async def take_tally(fakes: Server) -> dict[str, Any]:
    async with session(fakes.url) as http:
        return await call(http, "POST", "/tally")
