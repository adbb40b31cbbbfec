"""Many reports on two Celery workers, one of which is killed, while other people chat."""

import asyncio
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import AsyncExitStack, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import aiohttp
import psycopg

from benchmarks import script
from benchmarks.driver import Attempt, call, percentile, session
from benchmarks.products.citewell import Citewell
from benchmarks.report import print_table
from benchmarks.server import CHECKOUT, fakes_server, output_of
from benchmarks.services import throwaway_services
from benchmarks.studies import client
from benchmarks.studies.pace import STEPS

ORGANIZATIONS, PEOPLE_CHATTING = 20, 5
IDLE_SECONDS, KILL_AFTER_SECONDS = 15, 10
ENROL = (
    "import django; django.setup(); from benchmarks.products.citewell_accounts import enrol; "
    f"print(*(enrol(1)[1][0] for _ in range({ORGANIZATIONS})))"
)
# For each step of every report: how many of its replies were finished, and how many it had.
ATTEMPTS = """
    SELECT count(*) FILTER (WHERE status = 'done'), count(*) FROM conversations_reply
    WHERE message_id IN (SELECT message_id FROM research_step) GROUP BY message_id
"""


@contextmanager
def celery(product: Citewell, *arguments: str) -> Iterator[subprocess.Popen[bytes]]:
    command = [sys.executable, "-m", "celery", "-q", "-A", "config", *arguments]
    env = product.server.env | {"LOG_LEVEL": "WARNING", "C_FORCE_ROOT": "1", "PYTHONWARNINGS": "ignore"}
    with subprocess.Popen(command, env=env, cwd=CHECKOUT, start_new_session=True) as process:
        try:
            yield process
        finally:
            _kill(process)


def _kill(process: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)


async def measure() -> None:
    fakes = fakes_server()
    with (
        tempfile.TemporaryDirectory() as home,
        throwaway_services() as (postgres, redis),
        ExitStack() as processes,
    ):
        product = Citewell(Path(home), fakes.url, database_url=postgres.url, redis_url=redis.url)
        product.server.env["BACKGROUND"] = "celery"
        async with fakes.running(), product.serving(PEOPLE_CHATTING), AsyncExitStack() as stack:
            options = ["--concurrency", "2", "--without-gossip", "--without-mingle"]
            workers = [
                processes.enter_context(celery(product, "worker", "-n", name, *options)) for name in "ab"
            ]
            processes.enter_context(celery(product, "beat", "--schedule", f"{home}/schedule"))
            tokens = output_of([sys.executable, "-c", ENROL], env=product.server.env).split()
            orgs = [await stack.enter_async_context(session(product.server.url, each)) for each in tokens]

            idle = await _chat_during(product, asyncio.create_task(asyncio.sleep(IDLE_SECONDS)))
            asyncio.get_running_loop().call_later(KILL_AFTER_SECONDS, _kill, workers[0])
            reports = asyncio.gather(*map(_report, orgs))
            busy = await _chat_during(product, reports)
            async with session(fakes.url) as http:
                counted = (await call(http, "POST", "/tally"))["searches"]

        with psycopg.connect(postgres.url) as database:
            attempts = database.execute(ATTEMPTS).fetchall()
            [(used,)] = database.execute("SELECT sum(used) FROM billing_month").fetchall()

    done, twice = (
        [seconds for status, seconds in reports.result() if status == "done"],
        sum(n > 1 for n, _ in attempts),
    )
    (idle_first, idle_total), (first, total) = _delays(idle), _delays(busy)
    print_table(
        [
            ["reports done", f"{len(done)} of {ORGANIZATIONS}, in {min(done):.0f} to {max(done):.0f} s"],
            ["steps interrupted and taken up again", str(sum(n > 1 for _, n in attempts))],
            ["steps finished twice", str(twice)],
            ["searches: the allowance, the provider", f"{used}, {counted}"],
            ["chat's p95 delay to the first word: idle, busy", f"{idle_first:.2f} s, {first:.2f} s"],
            [
                "chat's p95 delay to the end: idle, busy",
                f"{idle_total:.2f} s, {total:.2f} s ({len(busy)} replies)",
            ],
        ]
    )
    if (
        len(done) < ORGANIZATIONS
        or twice
        or used != counted
        or max(first - idle_first, total - idle_total) > 0.5
    ):
        raise SystemExit("That is not as it should be.")


async def _report(http: aiohttp.ClientSession) -> tuple[str, float]:
    study, started = await client.plan(http, "report", "What is a task queue?", steps=STEPS), time.monotonic()
    return (await client.run(http, study, poll_seconds=1))["status"], time.monotonic() - started


async def _chat_during(product: Citewell, work: "asyncio.Future[Any]") -> list[Attempt]:
    attempts = []

    async def chat(index: int) -> None:
        await asyncio.sleep(index)
        async with product.person(index) as person:
            while not work.done():
                attempts.append(attempt := Attempt(person))
                await person.ask(attempt.on_text)
                attempt.total = time.monotonic() - attempt.started

    await asyncio.gather(*map(chat, range(PEOPLE_CHATTING)))
    return attempts


def _delays(attempts: list[Attempt]) -> tuple[float, float]:
    first = percentile([each.first - script.IDEAL_FIRST for each in attempts], 95)
    return first or 0, percentile([each.total - script.IDEAL_TOTAL for each in attempts], 95) or 0
