"""Server CPU and delay for a searched reply, against a fake model and a fake Brave that keep a real pace.

The CPU is that of the web processes, so with PostgreSQL and Redis it leaves out theirs.
"""

import argparse
import asyncio
import tempfile
from pathlib import Path

from benchmarks import report
from benchmarks.driver import HEADLINE, WARM_UP, Load, Run, measure
from benchmarks.options import count, output_file, parser_for
from benchmarks.products.citewell import INTERFACES, Citewell
from benchmarks.server import fakes_server


def main(argv: list[str]) -> None:
    parser = parser_for("replies", __doc__)
    parser.add_argument("--people", type=count, nargs="+", default=[HEADLINE.people], help="default: 25")
    parser.add_argument("--replies-each", type=count, default=HEADLINE.replies_each, help="default: 2")
    parser.add_argument("--runs", type=count, default=3, help="default: 3")
    parser.add_argument("--interface", choices=INTERFACES, default="rest")
    parser.add_argument("--second-reader", action="store_true", help="have each reply's claims judged")
    parser.add_argument("--workers", type=count, default=1, help="more than one needs --redis-url")
    parser.add_argument("--database-url", default="", help="a scratch database: it keeps what is written")
    parser.add_argument("--redis-url", default="")
    parser.add_argument("--json", type=output_file, metavar="FILE", help="also write the figures there")
    args = parser.parse_args(argv)

    with tempfile.TemporaryDirectory() as home:
        runs = asyncio.run(_measure(args, Path(home)))
    report.print_runs(runs)
    if args.json:
        database = args.database_url.partition(":")[0] or "sqlite"
        setup = {"interface": args.interface, "workers": args.workers, "database": database}
        report.write_json(args.json, runs, **setup, redis=bool(args.redis_url))
    report.require_sound(runs)


async def _measure(args: argparse.Namespace, home: Path) -> list[Run]:
    fakes = fakes_server()
    citewell = Citewell(
        home,
        fakes.url,
        interface=args.interface,
        workers=args.workers,
        database_url=args.database_url,
        redis_url=args.redis_url,
    )
    most = max(WARM_UP.people, *args.people)
    async with fakes.running(), citewell.serving(most, check_claims=args.second_reader):
        report.require_sound([await measure(citewell, WARM_UP, fakes)])
        loads = [Load(people, args.replies_each) for people in args.people]
        return [await measure(citewell, load, fakes) for _ in range(args.runs) for load in loads]
