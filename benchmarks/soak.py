"""Searched replies without a pause, on two workers and a throwaway PostgreSQL and Redis.

It fails if a reply does, if memory or open files grow in the second half, or if a pool passes its size.
"""

import asyncio
import tempfile
import time
from dataclasses import astuple, dataclass
from pathlib import Path

from benchmarks import report
from benchmarks.driver import Load, measure
from benchmarks.options import count, parser_for
from benchmarks.products.citewell import Citewell
from benchmarks.server import fakes_server
from benchmarks.services import Service, throwaway_services

MEMORY_MAY_GROW = 1.03
FILES_MAY_GROW = 8
# Pools grow at busy moments, up to a connection for each thread of the two workers.
MOST_POOLED = 2 * 16
ROW = "{:>7} {:>8} {:>8} {:>11} {:>6} {:>12}"


@dataclass(frozen=True, slots=True)
class Sample:
    seconds: int
    replies: int
    memory_mib: float
    postgres: int
    redis: int
    other_files: int


def main(argv: list[str]) -> None:
    parser = parser_for("soak", __doc__)
    parser.add_argument("--minutes", type=count, default=10, help="default: 10")
    parser.add_argument("--people", type=count, default=10, help="default: 10")
    args = parser.parse_args(argv)

    with tempfile.TemporaryDirectory() as home, throwaway_services() as (postgres, redis):
        samples = asyncio.run(_soak(args.minutes, args.people, Path(home), postgres, redis))
    half, end = samples[len(samples) // 2], samples[-1]
    if end.memory_mib > half.memory_mib * MEMORY_MAY_GROW:
        raise SystemExit(f"Memory grew from {half.memory_mib} to {end.memory_mib} MiB.")
    if end.other_files > half.other_files + FILES_MAY_GROW:
        raise SystemExit(f"Open files and sockets grew from {half.other_files} to {end.other_files}.")
    if max(end.postgres, end.redis) > MOST_POOLED:
        raise SystemExit(f"{end.postgres} connections to PostgreSQL and {end.redis} to Redis are open.")
    print("Memory and open files are flat, and connections are within their pools.")


async def _soak(minutes: int, people: int, home: Path, postgres: Service, redis: Service) -> list[Sample]:
    fakes, samples, replies = fakes_server(), [], 0
    citewell = Citewell(home, fakes.url, workers=2, database_url=postgres.url, redis_url=redis.url)
    async with fakes.running(), citewell.serving(people):
        print(ROW.format("seconds", "replies", "MiB", "PostgreSQL", "Redis", "other files"))
        server, started = citewell.server, time.monotonic()
        while time.monotonic() - started < minutes * 60:
            run = await measure(citewell, Load(people, replies_each=5, ramp_seconds=2), fakes)
            report.require_sound([run])
            replies += run.sent
            pooled = {"postgres": postgres.connections(), "redis": redis.connections()}
            files = sum(worker.num_fds() for worker in server.process.children())
            sample = Sample(
                seconds=round(time.monotonic() - started),
                replies=replies,
                memory_mib=round(server.memory_mib(), 1),
                other_files=files - sum(pooled.values()),
                **pooled,
            )
            print(ROW.format(*astuple(sample)), flush=True)
            samples.append(sample)
    return samples
