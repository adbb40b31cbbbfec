"""What a long PDF costs: its first passages, a further `find`, and an upload."""

import asyncio
import io
import time
from itertools import pairwise
from pathlib import Path

import aiohttp
import pypdfium2

from benchmarks.driver import call
from benchmarks.reading.stage import Stage, fetching, passages_in

FINDS = (
    "consolidated balance sheets total liabilities",
    "card member retention",
    "effective tax rate",
    "net cash provided by operating activities",
    "geographic regions revenue",
    "debt securities registered exchange",
)
HEADINGS = [
    "pages",
    "first passages, CPU s",
    "a further find, ms",
    "slowest /healthz, ms",
    "peak MiB",
    "upload, s",
]


def with_pages(path: Path, count: int) -> bytes:
    """The file's pages, repeated or cut to that many."""
    source, made, output = pypdfium2.PdfDocument(path), pypdfium2.PdfDocument.new(), io.BytesIO()
    if count == len(source):
        return path.read_bytes()
    while len(made) < count:
        made.import_pages(source, list(range(min(len(source), count - len(made)))))
    made.save(output)
    return output.getvalue()


async def measure(stage: Stage, pdf: bytes) -> list[str]:
    server, url = stage.product.server, stage.publish("report", pdf, "application/pdf")
    marks: list[tuple[float, float]] = []
    stage.on_request = lambda: marks.append((server.cpu_seconds(), time.monotonic()))
    stage.downloads = 0
    results = await stage.ask(f"Read {url}", *(fetching(url, find=words) for words in FINDS))
    if stage.downloads != 1 or not passages_in(results[:1]):
        raise SystemExit(f"{stage.downloads} downloads gave {results[0]}")
    stage.on_request = lambda: None
    further = max(after[1] - before[1] for before, after in pairwise(marks[1:]))

    # Apart, as probing costs CPU too.
    reading = asyncio.ensure_future(stage.ask(f"Read {url}", fetching(url, find=FINDS[0])))
    slowest = peak = 0.0
    while not reading.done():
        started = time.monotonic()
        await (await stage.http.get("/healthz")).read()
        slowest, peak = max(slowest, time.monotonic() - started), max(peak, server.memory_mib())
        await asyncio.sleep(0.02)
    await reading
    return [
        f"{marks[1][0] - marks[0][0]:.2f}",
        f"{further * 1000:.0f}",
        f"{slowest * 1000:.0f}",
        f"{peak:.0f}",
        f"{await _upload_seconds(stage, pdf):.2f}",
    ]


async def _upload_seconds(stage: Stage, pdf: bytes) -> float:
    conversation = await call(stage.http, "POST", "/api/v1/conversations/", {})
    form = aiohttp.FormData()
    form.add_field("file", io.BytesIO(pdf), filename="report.pdf")
    started = time.monotonic()
    await (
        await stage.http.post(f"/api/v1/conversations/{conversation['id']}/attachments/", data=form)
    ).read()
    return time.monotonic() - started
