"""One process that plays the model, Brave and SearXNG: `python -m benchmarks.fakes PORT`.

It keeps the script's pace. Chunks that arrive all at once would hide a server's largest cost, waking up.
"""

import asyncio
import json
import sys
import time
from contextlib import suppress
from typing import Any

from aiohttp import web

from benchmarks import script

SEARCH_TOOLS = ("web_search", "search_web")


def chunk(delta: dict[str, Any], finish: str | None = None) -> bytes:
    choice = {"index": 0, "delta": delta, "finish_reason": finish}
    body = {"id": "fake", "object": "chat.completion.chunk", "model": script.MODEL, "choices": [choice]}
    return f"data: {json.dumps(body)}\n\n".encode()


ANSWER_CHUNKS = [chunk({"content": text}) for text in script.CHUNKS]


def tool_call(name: str, **arguments: Any) -> tuple[list[bytes], str]:
    function = {"name": name, "arguments": json.dumps(arguments)}
    call = {"index": 0, "id": "call_1", "type": "function", "function": function}
    return [chunk({"role": "assistant", "tool_calls": [call]})], "tool_calls"


def verdicts(shown: dict[str, Any]) -> list[dict[str, Any]]:
    """Confirms each claim with its source's first excerpt."""
    excerpts = {source["source"]: source["excerpts"][0] for source in shown["sources"]}
    return [
        {
            "claim": each["claim"],
            "support": "full",
            "quote": "" if "uncited" in each else excerpts[each["sources"][0]],
        }
        for each in shown["claims"]
    ]


def next_step(body: dict[str, Any]) -> tuple[list[bytes], str]:
    """A search for a question, the answer for the results, and a wrong answer for anything else."""
    last = body["messages"][-1]
    if last["role"] == "tool" and all(result["url"] in str(last["content"]) for result in script.RESULTS):
        return ANSWER_CHUNKS, "stop"
    offered = [tool["function"]["name"] for tool in body.get("tools", [])]
    if "(The request:)" in str(last["content"]):  # A report's writer.
        return ANSWER_CHUNKS, "stop"
    if last["role"] == "user" and (name := next((each for each in SEARCH_TOOLS if each in offered), None)):
        return tool_call(name, query=script.QUERY)
    if "judge_claims" in offered:
        return tool_call("judge_claims", verdicts=verdicts(json.loads(last["content"])))
    return [chunk({"content": "I was given neither a search tool nor its results."})], "stop"


class Fakes:
    def __init__(self) -> None:
        self.searches = 0
        self.lateness: list[float] = []

    async def models(self, request: web.Request) -> web.Response:
        return web.json_response({"object": "list", "data": [{"id": script.MODEL, "object": "model"}]})

    async def complete(self, request: web.Request) -> web.StreamResponse:
        start = time.monotonic() + script.MODEL_SECONDS
        chunks, finish = next_step(await request.json())
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        with suppress(ConnectionError):
            await response.prepare(request)
            for index, data in enumerate(chunks):
                due = start + index * script.CHUNK_SECONDS
                await asyncio.sleep(due - time.monotonic())
                self.lateness.append(time.monotonic() - due)
                await response.write(data)
            await response.write_eof(chunk({}, finish) + b"data: [DONE]\n\n")
        return response

    async def search(self, *, text_field: str) -> list[dict[str, str]]:
        self.searches += 1
        await asyncio.sleep(script.SEARCH_SECONDS)
        return [{"url": r["url"], "title": r["title"], text_field: r["text"]} for r in script.RESULTS]

    async def brave(self, request: web.Request) -> web.Response:
        results = await self.search(text_field="description")
        return web.json_response({"type": "search", "web": {"results": results}})

    async def searxng(self, request: web.Request) -> web.Response:
        return web.json_response({"results": await self.search(text_field="content")})

    async def tally(self, request: web.Request) -> web.Response:
        """What has happened since the last tally."""
        response = web.json_response({"searches": self.searches, "lateness": self.lateness})
        self.searches, self.lateness = 0, []
        return response


def application() -> web.Application:
    fakes, app = Fakes(), web.Application()
    app.router.add_get("/v1/models", fakes.models)
    app.router.add_post("/v1/chat/completions", fakes.complete)
    app.router.add_post("/res/v1/web/search", fakes.brave)
    app.router.add_get("/search", fakes.searxng)
    app.router.add_post("/tally", fakes.tally)
    return app


if __name__ == "__main__":
    web.run_app(application(), host="127.0.0.1", port=int(sys.argv[1]), access_log=None, backlog=1024)
