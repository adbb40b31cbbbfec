"""A 12-step report against the paced fakes."""

import tempfile
import time
from pathlib import Path

from benchmarks.driver import session
from benchmarks.products.citewell import Citewell
from benchmarks.report import print_table
from benchmarks.server import fakes_server
from benchmarks.studies import client

STEPS = [f"What is a task queue, part {n}?" for n in range(1, 13)]


async def measure() -> None:
    fakes = fakes_server()
    with tempfile.TemporaryDirectory() as home:
        product = Citewell(Path(home), fakes.url)
        async with (
            fakes.running(),
            product.serving(1),
            session(product.server.url, product.tokens[0]) as http,
        ):
            await client.ask(http, "Warming up")
            started = time.monotonic()
            for step in STEPS:
                await client.ask(http, step)
            in_a_row = time.monotonic() - started

            study = await client.plan(http, "report", "What is a task queue?", steps=STEPS)
            started, cpu = time.monotonic(), product.server.cpu_seconds()
            study = await client.run(http, study)
            seconds, cpu = time.monotonic() - started, product.server.cpu_seconds() - cpu
    print_table(
        [
            ["12 steps in a row", "the report, with its writing", "share", "server CPU"],
            [f"{in_a_row:.1f} s", f"{seconds:.1f} s", f"{seconds / in_a_row:.0%}", f"{cpu:.2f} s"],
        ]
    )
    if study["status"] != "done" or seconds > in_a_row / 3:
        raise SystemExit(f"The report is {study['status']}, and may take a third of the time.")
