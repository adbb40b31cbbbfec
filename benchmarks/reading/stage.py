"""A running Citewell, with a site to read, a search provider and a model that makes the calls it is told."""

import asyncio
import json
import tempfile
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import aiohttp
from aiohttp import web

from benchmarks.driver import call, session
from benchmarks.fakes import chunk
from benchmarks.products.citewell import Citewell

Json = dict[str, Any]
# A tool's name and its arguments.
Call = tuple[str, Json]


class Stage:
    url: str
    product: Citewell
    http: aiohttp.ClientSession

    def __init__(self) -> None:
        self.files: dict[str, tuple[bytes, str]] = {}
        self.downloads = 0
        self.search_results: list[list[Json]] = []
        # Called as each request reaches the model.
        self.on_request: Callable[[], None] = lambda: None
        # What the model answers, given its tool results, and the reply that came of it.
        self.answer: Callable[[list[Json]], str] = lambda results: "Done."
        self.reply: Json = {}
        self._steps: list[Sequence[Call]] = []
        self._request: Json = {}

    def publish(self, name: str, data: bytes, content_type: str) -> str:
        self.files[name] = data, content_type
        return f"{self.url}/site/{name}"

    async def ask(self, text: str, *steps: Sequence[Call]) -> list[Json]:
        """Returns the tool results that the model had when it answered."""
        self._steps = list(steps)
        conversation = await call(self.http, "POST", "/api/v1/conversations/", {})
        path = f"/api/v1/conversations/{conversation['id']}/messages/"
        sent = await call(self.http, "POST", path, {"text": text, "agent": "researcher"})
        async with self.http.get(f"/api/v1/replies/{sent['reply']}/events/") as events:
            self.reply = reply = json.loads((await events.text()).rpartition("data: ")[2])
        if reply["status"] != "done":
            raise SystemExit(f"A reply {reply['status']}: {reply['notices']}")
        return self._results()

    def _results(self) -> list[Json]:
        return [json.loads(each["content"]) for each in self._request["messages"] if each["role"] == "tool"]

    async def checked(self) -> Json:
        """The last reply, once its second reading has ended."""
        while True:
            reply: Json = await call(self.http, "GET", f"/api/v1/replies/{self.reply['id']}/")
            if reply["check"] != "pending":
                return reply
            await asyncio.sleep(0.05)

    async def model(self, request: web.Request) -> web.Response:
        self.on_request()
        body = await request.json()
        if body["tools"][0]["function"]["name"] == "judge_claims":
            return await self.judge(body)
        self._request = body
        if not self._steps:
            return streamed({"content": self.answer(self._results())}, "stop")
        return streamed(calling(self._steps.pop(0), len(self._steps)), "tool_calls")

    async def judge(self, body: Json) -> web.Response:
        """Confirms every claim, with its first 25 words."""
        verdicts = [
            {"claim": each["claim"], "support": "full", "quote": " ".join(each["text"].split()[:25])}
            for each in json.loads(body["messages"][-1]["content"])["claims"]
        ]
        return streamed(calling([("judge_claims", {"verdicts": verdicts})], 0), "tool_calls")

    async def site(self, request: web.Request) -> web.Response:
        self.downloads += 1
        data, content_type = self.files[request.match_info["name"]]
        return web.Response(body=data, headers={"Content-Type": content_type})

    async def brave(self, request: web.Request) -> web.Response:
        results = self.search_results.pop(0) if self.search_results else []
        return web.json_response({"type": "search", "web": {"results": results}})

    @asynccontextmanager
    async def running(self, context_tokens: int, *, check_claims: bool = False) -> AsyncIterator["Stage"]:
        app = web.Application(client_max_size=2**24)
        app.router.add_post("/v1/chat/completions", self.model)
        app.router.add_post("/res/v1/web/search", self.brave)
        app.router.add_get("/site/{name}", self.site)
        runner = web.AppRunner(app, access_log=None)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        host = f"127.0.0.1:{runner.addresses[0][1]}"
        self.url = f"http://{host}"
        try:
            with tempfile.TemporaryDirectory() as home:
                self.product = Citewell(Path(home), self.url)
                self.product.server.env |= {
                    "LLM_CONTEXT_TOKENS": str(context_tokens),
                    "OUTBOUND_PRIVATE_HOSTS": host,
                    "REQUESTS_PER_MINUTE": "0",
                }
                async with (
                    self.product.serving(1, check_claims=check_claims),
                    session(self.product.server.url, self.product.tokens[0]) as self.http,
                ):
                    yield self
        finally:
            await asyncio.shield(runner.cleanup())


def calling(calls: Sequence[Call], step: int) -> Json:
    functions = [{"name": name, "arguments": json.dumps(arguments)} for name, arguments in calls]
    return {
        "tool_calls": [
            {"index": index, "id": f"call_{step}_{index}", "type": "function", "function": function}
            for index, function in enumerate(functions)
        ]
    }


def streamed(delta: Json, finish: str) -> web.Response:
    body = chunk(delta) + chunk({}, finish) + b"data: [DONE]\n\n"
    return web.Response(body=body, content_type="text/event-stream")


def fetching(*urls: str, **arguments: str) -> list[Call]:
    return [("web_fetch", {"urls": urls, **arguments})]


def passages_in(results: Sequence[Json]) -> list[str]:
    return [text for result in results for each in result.get("results", ()) for text in each["passages"]]
