"""One organization does something heavy, while another opens pages, streams replies and reads the web.

It fails if the second loses any of them, if their p95 delay is over 0.5 s more than on an idle server,
or if the first organization's work is not carried out.
"""

import argparse
import asyncio
import json
import sys
import tempfile
import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import aiohttp

from benchmarks.driver import percentile
from benchmarks.neighbours.client import Failed, describe, signed_in
from benchmarks.neighbours.mail import HungMailServer
from benchmarks.neighbours.quiet import KINDS, QuietOrg
from benchmarks.neighbours.scenarios import SCENARIOS, Stage
from benchmarks.options import parser_for
from benchmarks.products.citewell import Citewell
from benchmarks.report import print_table
from benchmarks.server import CHECKOUT, Server, output_of
from benchmarks.services import throwaway_services

ALLOWED_DELAY = 0.5
IDLE_SECONDS = 12
GIVE_UP_SECONDS = 600
# Work may outlast its request. It is over once the server uses little more CPU than when idle.
SETTLE_SECONDS, SPARE_CORES = 30, 0.15


@dataclass(frozen=True, slots=True)
class Outcome:
    name: str
    seconds: float
    quiet: QuietOrg
    load_failure: str = ""

    def p95(self, kind: str) -> float:
        return percentile(self.quiet.delays[kind], 95) or 0

    def problems(self, idle: "Outcome") -> list[str]:
        lost = [f"{n} {kind} lost ({why})" for kind in KINDS for why, n in self.quiet.lost[kind].items()]
        slow = [f"{kind} are slow" for kind in KINDS if self.p95(kind) > idle.p95(kind) + ALLOWED_DELAY]
        return lost + slow + ([f"the heavy work failed ({self.load_failure})"] if self.load_failure else [])


def main(argv: list[str]) -> None:
    listed = "\n".join(f"  {name:<10} {scenario.__doc__}" for name, scenario in SCENARIOS.items())
    parser = parser_for("neighbours", f"{__doc__}\nscenarios:\n{listed}")
    parser.add_argument("--only", nargs="+", choices=SCENARIOS, default=list(SCENARIOS), metavar="SCENARIO")
    parser.add_argument("--scale", type=_fraction, default=1, help="such as 0.1, for a tenth of the work")
    database = parser.add_mutually_exclusive_group()
    database.add_argument("--postgres", action="store_true", help="on a throwaway PostgreSQL and Redis")
    database.add_argument("--database-url", default="", help="a scratch database: it keeps what is written")
    parser.add_argument("--redis-url", default="")
    args = parser.parse_args(argv)

    with tempfile.TemporaryDirectory() as home, ExitStack() as stack:
        if args.postgres:
            args.database_url, args.redis_url = (
                each.url for each in stack.enter_context(throwaway_services())
            )
        outcomes = asyncio.run(_measure(args, Path(home)))
    _report(outcomes)


def _fraction(text: str) -> float:
    if not 0 < (value := float(text)) <= 1:
        raise argparse.ArgumentTypeError(f"must be above 0 and at most 1, not {text!r}")
    return value


async def _measure(args: argparse.Namespace, home: Path) -> list[Outcome]:
    command = [sys.executable, "-m", "benchmarks.neighbours.fakes"]
    fakes, mail = Server(command, env={}, cwd=CHECKOUT, health="/v1/models"), HungMailServer()
    server = Citewell(home, fakes.url, database_url=args.database_url, redis_url=args.redis_url).server
    async with fakes.running(), mail.running():
        server.env |= {
            "EMAIL_URL": mail.url,
            "OUTBOUND_PRIVATE_HOSTS": fakes.url.removeprefix("http://"),
            "REQUESTS_PER_MINUTE": "0",  # One account stands for many people.
        }
        accounts = json.loads(
            output_of([sys.executable, "-m", "benchmarks.neighbours.accounts"], env=server.env)
        )
        async with (
            server.running(),
            signed_in(server.url, accounts[0]) as quiet,
            signed_in(server.url, accounts[1]) as busy,
        ):
            warm_up = QuietOrg(quiet, fakes)
            await asyncio.gather(warm_up.open_page(), warm_up.stream_reply(), warm_up.read_the_web())
            async with (idle := QuietOrg(quiet, fakes)).working():
                idle_cores = await _cores_used(server, IDLE_SECONDS)
            outcomes, stage = [Outcome("idle", IDLE_SECONDS, idle)], Stage(busy, mail, args.scale)
            for name in args.only:
                outcomes.append(await _play(name, stage, QuietOrg(quiet, fakes), server, idle_cores))
            return outcomes


async def _play(name: str, stage: Stage, quiet: QuietOrg, server: Server, idle_cores: float) -> Outcome:
    print(f"{name}: {SCENARIOS[name].__doc__}", flush=True)
    started, failure = time.monotonic(), ""
    async with quiet.working():
        try:
            async with asyncio.timeout(GIVE_UP_SECONDS):
                await SCENARIOS[name](stage)
        except (aiohttp.ClientError, TimeoutError, Failed) as error:
            failure = describe(error)
        deadline = time.monotonic() + SETTLE_SECONDS
        while await _cores_used(server, 2) > idle_cores + SPARE_CORES and time.monotonic() < deadline:
            pass
        seconds = time.monotonic() - started
    return Outcome(name, seconds, quiet, failure)


async def _cores_used(server: Server, seconds: float) -> float:
    before = sum(server.process.cpu_times()[:2])
    await asyncio.sleep(seconds)
    return (sum(server.process.cpu_times()[:2]) - before) / seconds


def _report(outcomes: list[Outcome]) -> None:
    idle, rows = outcomes[0], [["", "seconds", "replies lost", *KINDS, "fakes late", ""]]
    for outcome in outcomes:
        quiet, replies = outcome.quiet, ("replies", "web reads")
        lost = sum(quiet.lost[kind].total() for kind in replies)
        share = f"{lost} of {sum(quiet.sent[kind] for kind in replies)}"
        verdict = ", ".join(outcome.problems(idle)) or "ok"
        delays = [f"{outcome.p95(kind):.2f} / {max(quiet.delays[kind], default=0):.2f}" for kind in KINDS]
        rows.append(
            [outcome.name, f"{outcome.seconds:.0f}", share, *delays, f"{quiet.fakes_late:.3f}", verdict]
        )
    print_table(rows)
    print("\nThe second organization's delays, p95 / worst in seconds. A reply's is the time over the ideal.")
    print("If the fakes are more than a few milliseconds late (p95), the machine was too busy.")
    if failed := [outcome.name for outcome in outcomes if outcome.problems(idle)]:
        raise SystemExit(f"Failed: {', '.join(failed)}.")
