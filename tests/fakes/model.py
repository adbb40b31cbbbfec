"""A scriptable OpenAI-compatible chat server.

A step is what one request is answered with: an aiohttp response, or a list of parts. A part is text, a
`call(...)`, raw `bytes` (which also leaves the ending to the script), seconds to wait, or a
`threading.Event` to wait for.
"""

import asyncio
import json
import threading
from dataclasses import dataclass

from aiohttp import web

from tests.fakes.server import Loopback


@dataclass
class Call:
    name: str
    arguments: dict


def call(name, /, **arguments):
    return Call(name, arguments)


def search(query="tea", **arguments):
    return call("web_search", query=query, **arguments)


def chunk(delta, finish=None):
    return f"data: {json.dumps({'choices': [{'delta': delta, 'finish_reason': finish}]})}\n\n".encode()


def search_then_answer(body):
    if body.get("tools") and body["messages"][-1]["role"] == "user" and "web_search" in offered(body):
        return search()
    return "Tea is a drink [1]."


def offered(body):
    return [tool["function"]["name"] for tool in body.get("tools", [])]


class FakeModel(Loopback):
    def __init__(self):
        super().__init__()
        self.app.router.add_post("/v1/chat/completions", self.complete)

    def reset(self):
        self.requests = []
        self.steps = []
        self.otherwise = search_then_answer

    def will(self, *steps):
        """The next answers, in order. After them, `otherwise(body)` answers."""
        self.steps += steps

    @property
    def tool_results(self):
        """Those in the latest request."""
        return [json.loads(m["content"]) for m in self.requests[-1]["messages"] if m["role"] == "tool"]

    async def complete(self, request):
        body = await request.json()
        self.requests.append(body)
        step = self.steps.pop(0) if self.steps else self.otherwise
        step = step(body) if callable(step) else step
        if isinstance(step, web.StreamResponse):
            return step
        parts = step if isinstance(step, list) else [step]
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        for index, part in enumerate(parts):
            await self.send(response, part, index)
        if not any(isinstance(part, bytes) for part in parts):
            await response.write_eof(chunk({}, "stop") + b"data: [DONE]\n\n")
        return response

    async def send(self, response, part, index):
        match part:
            case str():
                await response.write(chunk({"content": part}))
            case bytes():
                await response.write(part)
            case Call(name, arguments):
                function = {"name": name, "arguments": json.dumps(arguments)}
                call_id = f"call-{len(self.requests)}-{index}"
                await response.write(
                    chunk({"tool_calls": [{"index": index, "id": call_id, "function": function}]})
                )
            case threading.Event():
                while not part.is_set():  # noqa: ASYNC110
                    await asyncio.sleep(0.01)
            case _:
                await asyncio.sleep(part)
