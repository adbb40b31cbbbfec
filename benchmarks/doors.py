"""Server CPU at each interface against REST's: for a searched reply, and for a search alone.

The interfaces take turns on one server, against a fake model and a fake Brave.
"""

import asyncio
import tempfile
from collections import defaultdict
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import aiohttp

from benchmarks import report, script
from benchmarks.driver import WARM_UP, Load, call, measure, session
from benchmarks.options import count, parser_for
from benchmarks.products.citewell import INTERFACES, Citewell
from benchmarks.server import Server, fakes_server

GOAL = 1.3
LOAD = Load(people=25, replies_each=1, ramp_seconds=2.5)
SEARCHES_EACH = 4
OLD_MCP, NEW_MCP = "2025-11-25", "2026-07-28"

Search = Callable[[aiohttp.ClientSession], Awaitable[dict[str, Any]]]
# Each run's milliseconds, by job and by interface.
Figures = dict[str, dict[str, list[float]]]


async def _rest_search(http: aiohttp.ClientSession) -> dict[str, Any]:
    return await call(http, "POST", "/api/v1/search/", {"query": script.QUERY})


async def _mcp_search(version: str, http: aiohttp.ClientSession) -> dict[str, Any]:
    headers = {"Accept": "application/json, text/event-stream", "MCP-Protocol-Version": version}
    params: dict[str, Any] = {"name": "web_search", "arguments": {"query": script.QUERY}}
    if version == NEW_MCP:
        headers |= {"Mcp-Method": "tools/call", "Mcp-Name": "web_search"}
        params["_meta"] = {
            "io.modelcontextprotocol/protocolVersion": version,
            "io.modelcontextprotocol/clientCapabilities": {},
        }
    body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    async with http.post("/mcp", json=body, headers=headers) as response:
        return (await response.json())["result"]["structuredContent"]


SEARCHES: dict[str, Search] = {
    "rest": _rest_search,
    **{f"mcp {version}": partial(_mcp_search, version) for version in (NEW_MCP, OLD_MCP)},
}


def main(argv: list[str]) -> None:
    parser = parser_for("doors", __doc__)
    parser.add_argument("--runs", type=count, default=3, help="default: 3")
    args = parser.parse_args(argv)
    with tempfile.TemporaryDirectory() as home:
        figures = asyncio.run(_measure(Path(home), args.runs))

    rows = [["", "interface", "CPU ms", "against REST", f"at most {GOAL}"]]
    for job, interfaces in figures.items():
        for interface, runs in interfaces.items():
            ratio = median(runs) / median(interfaces["rest"])
            cost = f"{median(runs):.1f} ({min(runs):.1f}-{max(runs):.1f})"
            rows.append([job, interface, cost, f"{ratio:.2f}", "yes" if ratio <= GOAL else "NO"])
    report.print_table(rows)
    print(f"\nMedians of {args.runs} runs with {LOAD.people} people, against fakes.")


async def _measure(home: Path, runs: int) -> Figures:
    fakes = fakes_server()
    citewell = Citewell(home, fakes.url)
    citewell.server.env["REQUESTS_PER_MINUTE"] = "1000000"  # Counted as usual, and never reached.
    figures: Figures = defaultdict(lambda: defaultdict(list))
    async with fakes.running(), citewell.serving(LOAD.people):
        for load in [WARM_UP] + [LOAD] * runs:
            for interface in INTERFACES:
                figures["searched reply"][interface].append(
                    await _reply_cpu(citewell, interface, load, fakes)
                )
            for interface, search in SEARCHES.items():
                figures["search"][interface].append(await _search_cpu(citewell, search, load))
            if load is WARM_UP:
                figures.clear()
    return figures


async def _reply_cpu(citewell: Citewell, interface: str, load: Load, fakes: Server) -> float:
    citewell.interface = INTERFACES[interface]
    run = await measure(citewell, load, fakes)
    report.require_sound([run])
    return run.cpu_ms


async def _search_cpu(citewell: Citewell, search: Search, load: Load) -> float:
    async def visit(index: int) -> None:
        await asyncio.sleep(script.SEARCH_SECONDS * index / load.people)
        async with session(citewell.server.url, citewell.tokens[index]) as http:
            for _ in range(SEARCHES_EACH):
                found = await search(http)
                if [each["url"] for each in found.get("results", [])] != [r["url"] for r in script.RESULTS]:
                    raise SystemExit(f"A search gave the wrong results: {found}")

    before = citewell.server.cpu_seconds()
    await asyncio.gather(*map(visit, range(load.people)))
    return 1000 * (citewell.server.cpu_seconds() - before) / (load.people * SEARCHES_EACH)
