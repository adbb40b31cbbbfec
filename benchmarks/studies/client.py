import asyncio
import json
from typing import Any

import aiohttp

from benchmarks.driver import call

Json = dict[str, Any]


async def plan(http: aiohttp.ClientSession, kind: str, question: str, **lists: list[str]) -> Json:
    return await ended(
        http, await call(http, "POST", "/api/v1/studies/", {"kind": kind, "question": question, **lists})
    )


async def run(http: aiohttp.ClientSession, study: Json, *, poll_seconds: float = 0.2) -> Json:
    return await ended(http, await call(http, "POST", f"/api/v1/studies/{study['id']}/start/"), poll_seconds)


async def ended(http: aiohttp.ClientSession, study: Json, poll_seconds: float = 0.2) -> Json:
    while study["status"] in ("planning", "running"):
        await asyncio.sleep(poll_seconds)
        study = await call(http, "GET", f"/api/v1/studies/{study['id']}/")
    return study


async def ask(http: aiohttp.ClientSession, text: str) -> Json:
    conversation = await call(http, "POST", "/api/v1/conversations/", {})
    path = f"/api/v1/conversations/{conversation['id']}/messages/"
    sent = await call(http, "POST", path, {"text": text, "agent": "researcher"})
    async with http.get(
        f"/api/v1/replies/{sent['reply']}/events/", timeout=aiohttp.ClientTimeout()
    ) as events:
        return json.loads((await events.text()).rpartition("data: ")[2])
