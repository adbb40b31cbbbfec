"""The usual fakes, with a web page and a model that also reads pages and writes tables."""

import asyncio
import json
import re
import sys
from typing import Any

from aiohttp import web

from benchmarks import fakes, script

PAGE_PATH = "/article"
PAGE_TEXT = script.PASSAGES[0]
PAGE_WAS_READ = "The page is about task queues."
GREETING = "hi"

_TABLE_REQUEST = re.compile(r"(Make|Sort) a table of (\d+) rows")
_PAGE_REQUEST = re.compile(r"Read (http://\S+)")


@web.middleware
async def _other_answers(request: web.Request, handler: Any) -> web.StreamResponse:
    if request.path.endswith("/completions") and (deltas := _answer((await request.json())["messages"])):
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        for delta in deltas:
            await response.write(fakes.chunk(delta))
            await asyncio.sleep(script.CHUNK_SECONDS)
        await response.write_eof(fakes.chunk({}, "stop") + b"data: [DONE]\n\n")
        return response
    return await handler(request)


def _answer(messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Empty where the usual script applies."""
    question = next(str(each["content"]) for each in reversed(messages) if each["role"] == "user")
    result = str(messages[-1]["content"]) if messages[-1]["role"] == "tool" else ""
    if question == GREETING:
        return [{"content": "Hello."}]
    if page := _PAGE_REQUEST.match(question):
        if result:
            return [{"content": PAGE_WAS_READ if PAGE_TEXT in result else "The page could not be read."}]
        function = {"name": "web_fetch", "arguments": json.dumps({"urls": [page[1]]})}
        return [{"tool_calls": [{"index": 0, "id": "call_1", "type": "function", "function": function}]}]
    if (table := _TABLE_REQUEST.match(question)) and (result or table[1] == "Sort"):
        return [{"content": piece} for piece in _table(int(table[2]))]
    return []


def _table(rows: int) -> list[str]:
    lines = ["| Job | Note |\n|---|---|\n", *(f"| {n} | queue work [{1 + n % 5}] |\n" for n in range(rows))]
    return ["".join(lines[start : start + 100]) for start in range(0, len(lines), 100)]


async def _article(request: web.Request) -> web.Response:
    body = (
        f"<html><head><title>Queues</title></head><body><article><p>{PAGE_TEXT}</p></article></body></html>"
    )
    return web.Response(text=body, content_type="text/html")


if __name__ == "__main__":
    app = fakes.application()
    app.middlewares.append(_other_answers)
    app.router.add_get(PAGE_PATH, _article)
    web.run_app(app, host="127.0.0.1", port=int(sys.argv[1]), access_log=None)
