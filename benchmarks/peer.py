"""Citewell and Open WebUI in one run, taking turns on the same fakes. Each has one process and SQLite.

Install the peer in an environment of its own. To leave out its local models, as the comparison does:

    printf '%s; sys_platform == "never"\\n' torch transformers sentence-transformers accelerate > omit.txt
    uv venv peer && uv pip install -p peer open-webui==0.12.4 --override omit.txt
"""

import argparse
import asyncio
import sys
import tempfile
from contextlib import AsyncExitStack
from dataclasses import asdict
from pathlib import Path

from benchmarks import report
from benchmarks.driver import HEADLINE, WARM_UP, Load, Product, Run, measure
from benchmarks.footprint import Environment, Footprint, environment_of, footprints
from benchmarks.options import count, output_file, parser_for, program
from benchmarks.products.citewell import Citewell
from benchmarks.products.open_webui import OpenWebUI
from benchmarks.server import Server, fakes_server

# Five chunks are the 100 ms that Citewell gathers.
PEER_BATCH = 5


def main(argv: list[str]) -> None:
    parser = parser_for("peer", __doc__)
    parser.add_argument("--peer-python", type=program, required=True, metavar="PATH")
    parser.add_argument(
        "--citewell-python",
        type=program,
        default=sys.executable,
        metavar="PATH",
        help="runs this checkout; all of its environment counts as the install size (default: this one)",
    )
    parser.add_argument("--cpu-people", type=count, default=HEADLINE.people, help="default: 25")
    parser.add_argument("--people", type=count, nargs="*", default=[50, 100, 200], help="default: 50 100 200")
    parser.add_argument("--runs", type=count, default=3, help="of each load and of the start (default: 3)")
    parser.add_argument(
        "--peer-pool",
        type=count,
        default=5,
        help="its database connections (default: 5; with its own 512, SQLite locks up under load)",
    )
    parser.add_argument("--json", type=output_file, default="peer.json", metavar="FILE")
    args = parser.parse_args(argv)

    ours, theirs = environment_of(args.citewell_python), environment_of(args.peer_python)
    if "open-webui" not in theirs.packages:
        parser.error(f"open-webui is not installed for {args.peer_python}. --help says how to install it.")
    with tempfile.TemporaryDirectory() as folder:
        runs, sizes = asyncio.run(_compare(args, Path(folder), ours, theirs))

    report.print_runs(runs)
    _print_footprints(sizes)
    peer = {"version": theirs.packages["open-webui"], "torch": "torch" in theirs.packages}
    report.write_json(
        args.json,
        runs,
        peer=peer | {"pool": args.peer_pool},
        footprint={name: asdict(size) for name, size in sizes.items()},
    )
    report.require_sound([run for run in runs if run.product == Citewell.name])


async def _compare(
    args: argparse.Namespace, folder: Path, ours: Environment, theirs: Environment
) -> tuple[list[Run], dict[str, Footprint]]:
    fakes = fakes_server()
    citewell = Citewell(folder / "citewell", fakes.url, python=args.citewell_python)
    peer, batching_peer = (
        OpenWebUI(
            folder / f"peer{batch}", fakes.url, python=args.peer_python, pool=args.peer_pool, batch=batch
        )
        for batch in (1, PEER_BATCH)
    )
    contests: dict[int, list[Product]] = {args.cpu_people: [citewell, peer, batching_peer]}
    for people in args.people:
        contests.setdefault(people, [citewell, peer])

    async with fakes.running():
        runs = await _take_turns(contests, fakes, rounds=args.runs)
        sizes = await footprints([(citewell.server, ours), (peer.server, theirs)], starts=args.runs)
    return runs, dict(zip([citewell.name, peer.name], sizes, strict=True))


async def _take_turns(contests: dict[int, list[Product]], fakes: Server, *, rounds: int) -> list[Run]:
    """`contests` gives the products that meet each number of people."""
    most_people = {product: people for people in sorted(contests) for product in contests[people]}
    runs = []
    async with AsyncExitStack() as stack:
        for product, people in most_people.items():
            print(f"Starting {product.name}", flush=True)
            await stack.enter_async_context(product.serving(max(people, WARM_UP.people)))
            report.require_sound([await measure(product, WARM_UP, fakes)])
        for people, products in contests.items():
            for turn in range(rounds):
                # The order alternates, so that a drift in the machine's speed favours no one.
                for product in reversed(products) if turn % 2 else products:
                    print(f"{people} people, run {turn + 1} of {rounds}: {product.name}", flush=True)
                    runs.append(await measure(product, Load(people), fakes))
    return runs


def _print_footprints(sizes: dict[str, Footprint]) -> None:
    rows = [
        [name, f"{s.start_seconds:.2f}", f"{s.idle_mib:.0f}", f"{s.install_mib:.0f}", str(s.packages)]
        for name, s in sizes.items()
    ]
    report.print_table([["", "start s", "idle MiB", "install MiB", "packages"], *rows])
