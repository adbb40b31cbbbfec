"""Makes each fault under load, on two web processes and a throwaway PostgreSQL and Redis.

It fails if an accepted message is lost, a reply stays running, an allowance is overspent, an approval
applies twice, or a new reply fails once the fault is over.
"""

import asyncio
import json
import secrets
import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import aiohttp
from aiohttp import web

from benchmarks import fakes, report
from benchmarks.driver import Load, measure
from benchmarks.fault_load import ALLOWANCE, Crowd, Tokens, accounts
from benchmarks.in_process import run_apart
from benchmarks.options import count, parser_for
from benchmarks.products.citewell import Citewell
from benchmarks.services import Service, throwaway_services

BEFORE_SECONDS = AFTER_SECONDS = 5
GIVE_UP_SECONDS = 120


class FaultyFakes:
    """The benchmarks' model and provider, which can also go wrong, and write a file when they may."""

    url = ""
    stalls = cuts = False

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        app = fakes.application()
        app.middlewares.append(self._meddle)
        runner = web.AppRunner(app, access_log=None, handler_cancellation=True)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{runner.addresses[0][1]}"
        try:
            yield
        finally:
            await runner.cleanup()

    @web.middleware
    async def _meddle(self, request: web.Request, handler: Any) -> web.StreamResponse:
        if self.stalls and request.path.endswith("/search"):
            await asyncio.Future()
        if request.path.endswith("/completions"):
            body = await request.json()
            results = [message["role"] for message in body["messages"]].count("tool")
            if results and "write_file" in [tool["function"]["name"] for tool in body.get("tools", [])]:
                return _one_chunk(_write_a_file() if results == 1 else {"content": "Noted."})
            if results and self.cuts and request.transport:
                asyncio.get_running_loop().call_later(2, request.transport.abort)
        return await handler(request)


def _write_a_file() -> dict[str, Any]:
    arguments = json.dumps({"path": f"{secrets.token_hex(4)}.md", "content": "Notes"})
    return {
        "tool_calls": [
            {"index": 0, "id": "call_2", "function": {"name": "write_file", "arguments": arguments}}
        ]
    }


def _one_chunk(delta: dict[str, Any]) -> web.Response:
    return web.Response(
        body=fakes.chunk(delta, "stop") + b"data: [DONE]\n\n", content_type="text/event-stream"
    )


@dataclass(slots=True)
class Stage:
    webs: list[Citewell]
    postgres: Service
    redis: Service
    fakes: FaultyFakes
    stack: AsyncExitStack
    seconds: int


async def kill_web(stage: Stage) -> None:
    server = stage.webs[0].server
    server.process.kill()
    await asyncio.sleep(stage.seconds)
    await stage.stack.enter_async_context(server.running())


async def restart_redis(stage: Stage) -> None:
    await _restart(stage.redis, stage.seconds)


async def restart_postgres(stage: Stage) -> None:
    await _restart(stage.postgres, stage.seconds)


async def _restart(service: Service, seconds: int) -> None:
    await asyncio.to_thread(service.stop)
    await asyncio.sleep(seconds)
    await asyncio.to_thread(service.start)


async def stall_provider(stage: Stage) -> None:
    stage.fakes.stalls = True
    await asyncio.sleep(stage.seconds)
    stage.fakes.stalls = False


async def cut_model(stage: Stage) -> None:
    stage.fakes.cuts = True
    await asyncio.sleep(stage.seconds)
    stage.fakes.cuts = False


FAULTS = {
    each.__name__: each for each in (kill_web, restart_redis, restart_postgres, stall_provider, cut_model)
}


def main(argv: list[str]) -> None:
    parser = parser_for("faults", __doc__)
    parser.add_argument("--only", nargs="+", choices=FAULTS, default=list(FAULTS), help="default: all")
    parser.add_argument("--people", type=count, default=20, help="default: 20")
    parser.add_argument("--seconds", type=count, default=5, help="how long each fault lasts; default: 5")
    args = parser.parse_args(argv)

    with tempfile.TemporaryDirectory() as home, throwaway_services() as (postgres, redis):
        tokens = run_apart(accounts, len(args.only), args.people, database_url=postgres.url)
        faults = dict(zip(args.only, tokens, strict=True))
        broken = asyncio.run(_run(faults, args.seconds, Path(home), postgres, redis))
    if broken:
        raise SystemExit("\n".join(broken))
    print("Every promise held.")


async def _run(
    faults: dict[str, Tokens], seconds: int, home: Path, postgres: Service, redis: Service
) -> list[str]:
    faulty, broken = FaultyFakes(), []
    async with faulty.running(), AsyncExitStack() as stack:
        webs = [Citewell(home, faulty.url, database_url=postgres.url, redis_url=redis.url) for _ in range(2)]
        for each in webs:
            await stack.enter_async_context(each.server.running())
        stage = Stage(webs, postgres, redis, faulty, stack, seconds)
        for name, tokens in faults.items():
            try:
                async with asyncio.timeout(seconds + GIVE_UP_SECONDS):
                    broken += [f"{name}: {problem}." for problem in await _suffer(name, stage, tokens)]
            except TimeoutError:
                raise SystemExit(f"{name}: people were still waiting {GIVE_UP_SECONDS} s later.") from None
            await _require_recovery(stage, tokens)
    return broken


async def _suffer(name: str, stage: Stage, tokens: Tokens) -> list[str]:
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as http:
        crowd = Crowd(http, [each.server.url for each in stage.webs], tokens)
        await crowd.prepare()
        async with asyncio.TaskGroup() as group:
            group.create_task(crowd.work())
            await asyncio.sleep(BEFORE_SECONDS)
            await FAULTS[name](stage)
            await asyncio.sleep(AFTER_SECONDS)
            crowd.is_leaving = True
        broken = await crowd.broken_promises()
    print(
        f"{name}: {len(crowd.accepted)} messages accepted\n"
        f"  replies: {dict(crowd.endings)}, the longest {crowd.longest_reply:.1f} s\n"
        f"  failed requests: {dict(crowd.errors) or 'none'}\n"
        f"  searches served: {crowd.searches_served} of an allowance of {ALLOWANCE}",
        flush=True,
    )
    return broken


async def _require_recovery(stage: Stage, tokens: Tokens) -> None:
    for each in stage.webs:
        each.tokens = tokens.people
        report.require_sound([await measure(each, Load(1, 1, 0), stage.fakes)])
