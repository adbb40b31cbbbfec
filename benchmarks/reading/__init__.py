"""Whether the evidence in a long document reaches the model, in how many characters, and how fast.

It goes through a running server, with a scripted model. A 4,096-token context leaves a tool's result about
3,000 characters.
"""

import asyncio
from pathlib import Path

from benchmarks.options import parser_for
from benchmarks.reading import check_cost, evidence, speed, vendors
from benchmarks.reading.stage import Stage
from benchmarks.report import print_table

DATA = Path(__file__).parents[3] / "shared" / "data" / "long-documents"
LONG_PDF = "pdfs/AMERICANEXPRESS_2022_10K.pdf"
USUAL_CONTEXT, SMALL_CONTEXT, LARGE_CONTEXT = 32_000, 4096, 200_000


def main(argv: list[str]) -> None:
    parser = parser_for("reading", __doc__)
    parser.add_argument("--data", type=Path, default=DATA, help="the long-documents folder")
    parser.add_argument("--tuning", action="store_true", help="use the rows that were not set aside")
    parser.add_argument("--only", choices=["evidence", "vendors", "check", "speed"])
    args = parser.parse_args(argv)
    if not (args.data / "filings.jsonl.xz").is_file():
        parser.error(f"There are no filings in {args.data}. Name the folder with --data.")
    if args.only in (None, "evidence"):
        asyncio.run(_evidence(args.data, set_aside=not args.tuning))
    if args.only in (None, "vendors"):
        asyncio.run(_vendors(args.data))
    if args.only in (None, "check"):
        asyncio.run(_check(args.data))
    if args.only in (None, "speed"):
        asyncio.run(_speed(args.data / LONG_PDF))


async def _evidence(data: Path, *, set_aside: bool) -> None:
    rows = [["", "context", "evidence given", "characters, median / most", "of the document"]]
    for context in (USUAL_CONTEXT, SMALL_CONTEXT):
        async with Stage().running(context) as stage:
            runs = {
                "filings, by find": await evidence.filings(stage, data, set_aside=set_aside),
                "papers, by find": await evidence.papers(stage, data, set_aside=set_aside, with_find=True),
                "papers, no find": await evidence.papers(stage, data, set_aside=set_aside, with_find=False),
            }
        rows += [[name, f"{context:,}", *evidence.summary(outcomes)] for name, outcomes in runs.items()]
    print_table(rows)


async def _vendors(data: Path) -> None:
    rows = [["vendors", "find", f"prices given, in {USUAL_CONTEXT:,} tokens"]]
    async with Stage().running(USUAL_CONTEXT) as stage:
        for at_once in (False, True):
            for find in ("Team plan price per seat", ""):
                count = await vendors.prices_given(stage, data, find=find, at_once=at_once)
                calls = "calls at once" if at_once else "calls in turn"
                rows.append([calls, find or "none", f"{count} of {vendors.VENDORS}"])
    print_table(rows)


async def _check(data: Path) -> None:
    rows = [["claims", "tokens added by the second reader, median", "most"]]
    async with Stage().running(LARGE_CONTEXT, check_claims=True) as stage:
        rows += [[str(claims), *await check_cost.added_share(stage, data, claims)] for claims in (3, 9, 15)]
    print_table(rows)


async def _speed(path: Path) -> None:
    rows = [speed.HEADINGS]
    async with Stage().running(LARGE_CONTEXT) as stage:
        await speed.measure(stage, speed.with_pages(path, 60))  # It starts the reader.
        for pages in (260, 200, 2000):
            rows.append([f"{pages:,}", *await speed.measure(stage, speed.with_pages(path, pages))])
    print_table(rows)
