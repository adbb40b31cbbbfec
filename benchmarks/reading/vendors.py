"""Twelve long vendor pages, read after ten searches. Each has its price in one place, among papers' prose."""

from html import escape
from itertools import chain
from pathlib import Path
from random import Random

from benchmarks.reading.evidence import rows_of
from benchmarks.reading.stage import Call, Stage, fetching, passages_in

VENDORS, SEARCHES, PAGE_LENGTH = 12, 10, 60_000
QUESTION = "Compare these twelve vendors. What is the price per seat of each one's Team plan?"
PRICES = (
    "<p>The Team plan costs {price} per seat a month, billed yearly.</p>",
    "<h2>Pricing</h2><table><tr><th>Plan</th><th>Price per seat</th></tr>"
    "<tr><td>Solo</td><td>Free</td></tr><tr><td>Team</td><td>{price}</td></tr></table>",
    "<h2>Plans</h2><ul><li>Team: {price} a seat</li><li>Enterprise: ask for a price</li></ul>",
)
DISTRACTIONS = (
    "<p>Our team works hard to keep the price fair.</p>",
    "<p>Plan a demo with our sales team.</p>",
)


async def prices_given(stage: Stage, data: Path, *, find: str, at_once: bool) -> int:
    random = Random(0)
    texts = (paper["text"] for paper in rows_of(data / "papers.jsonl.xz"))
    prose = [line for text in texts for line in text.splitlines() if 300 < len(line) < 1500]
    prices = [f"${random.randrange(10, 90)}.{number + 10}" for number in range(VENDORS)]
    urls = [
        stage.publish(f"vendor-{number}", _page(random, prose, number, price), "text/html; charset=utf-8")
        for number, price in enumerate(prices)
    ]
    stage.search_results = [
        [
            {"url": url, "title": "A vendor", "description": random.choice(prose)[:400]}
            | {"extra_snippets": [text[:400] for text in random.sample(prose, 5)]}
            for url in (
                urls[(search + 2) % VENDORS],
                urls[search],
                *(f"https://{search}-{n}.example/" for n in "abc"),
            )
        ]
        for search in range(SEARCHES)
    ]
    searches: list[list[Call]] = [[("web_search", {"query": f"vendor {n} price"})] for n in range(SEARCHES)]
    reads = [fetching(*urls[start : start + 5], find=find) for start in range(0, VENDORS, 5)]
    steps = [list(chain(*searches)), list(chain(*reads))] if at_once else [*searches, *reads]
    given = " ".join(passages_in(await stage.ask(QUESTION, *steps)))
    return sum(price in given for price in prices)


def _page(random: Random, prose: list[str], number: int, price: str) -> bytes:
    blocks: list[str] = []
    for text in random.sample(prose, len(prose)):
        if sum(map(len, blocks)) < PAGE_LENGTH:
            blocks.append(f"<p>{escape(text)}</p>")
    for block in (*DISTRACTIONS, PRICES[number % len(PRICES)].format(price=price)):
        blocks.insert(random.randrange(2, len(blocks)), block)
    return f"<html><title>Vendor {number}</title><body><main>{''.join(blocks)}</main></body></html>".encode()
