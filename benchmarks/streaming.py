"""Server CPU for a reply of 10,000 characters and one of 100,000, followed as the chat page follows it."""

import asyncio
import tempfile
from pathlib import Path

from aiohttp import web

from benchmarks.driver import call, session
from benchmarks.fakes import chunk
from benchmarks.options import parser_for
from benchmarks.products.citewell import Citewell
from benchmarks.report import print_table

SIZES = (10_000, 100_000)
# The server reads the model every 100 ms, so each piece is handled on its own.
PIECE, PIECE_SECONDS = 250, 0.11
SENTENCE = "Tea is a **drink** that is made from leaves, and `steep()` takes about three minutes. "
# What each starts with, and what it repeats.
SHAPES = {
    "paragraphs": ("", f"{SENTENCE * 4}\n\n"),
    "one paragraph": ("", SENTENCE),
    "one table": ("| Tea | Price | Origin |\n|---|---|---|\n", "| **Green** | $4 | Shizuoka, Japan |\n"),
    "one listing": ("```python\n", "print('tea', brew(minutes=3))  # Do not stir.\n"),
}


def main(argv: list[str]) -> None:
    parser_for("streaming", __doc__).parse_args(argv)
    asyncio.run(_measure_all())


async def _model(request: web.Request) -> web.StreamResponse:
    shape, size = (await request.json())["messages"][-1]["content"].split(": ")
    opening, part = SHAPES[shape]
    text = (opening + part * int(size))[: int(size)]
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
    await response.prepare(request)
    for at in range(0, len(text), PIECE):
        await response.write(chunk({"content": text[at : at + PIECE]}))
        await asyncio.sleep(PIECE_SECONDS)
    await response.write_eof(chunk({}, "stop") + b"data: [DONE]\n\n")
    return response


async def _measure_all() -> None:
    app = web.Application()
    app.router.add_post("/v1/chat/completions", _model)
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    rows = await asyncio.gather(
        *(_measure(f"http://127.0.0.1:{runner.addresses[0][1]}", each) for each in SHAPES)
    )
    await runner.cleanup()
    print_table([["the reply is", *(f"{size:,} characters" for size in SIZES), "ratio"], *rows])


async def _measure(model_url: str, shape: str) -> list[str]:
    with tempfile.TemporaryDirectory() as home:
        product, seconds = Citewell(Path(home), model_url), []
        async with product.serving(1), session(product.server.url, product.tokens[0]) as http:
            for size in (SIZES[0], *SIZES):  # The first warms up.
                before = product.server.cpu_seconds()
                chat = await call(http, "POST", "/api/v1/conversations/", {})
                path = f"/api/v1/conversations/{chat['id']}/messages/"
                sent = await call(http, "POST", path, {"text": f"{shape}: {size}"})
                async with http.get(f"/api/v1/replies/{sent['reply']}/events/?preview") as events:
                    if '"status": "done"' not in (await events.text()).rpartition("event: done")[2]:
                        raise SystemExit(f"The reply of {size:,} characters failed.")
                seconds.append(product.server.cpu_seconds() - before)
    _, short, long = seconds
    return [shape, f"{short:.2f} s", f"{long:.2f} s", f"{long / short:.1f}"]
