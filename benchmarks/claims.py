"""How often the figures check doubts sound, unsupported and deliberately changed claims, and how fast."""

import json
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchmarks.claim_changes import cases
from benchmarks.options import parser_for
from benchmarks.report import print_table
from benchmarks.sampling import is_set_aside
from conversations.claims.check import check_claims
from conversations.claims.figures import reason_to_doubt
from conversations.claims.source import Comparison, IndexedSource

DATA = Path(__file__).parents[2] / "shared" / "data"
WRONG = ("number", "unit", "currency", "date")

Row = dict[str, Any]


def main(argv: list[str]) -> None:
    parser = parser_for("claims", __doc__)
    parser.add_argument("--data", type=Path, default=DATA, help="holds citations/ and long-documents/")
    parser.add_argument("--tuning", action="store_true", help="use the rows that were not set aside")
    args = parser.parse_args(argv)
    if not (path := args.data / "citations" / "dev.jsonl").is_file():
        parser.error(f"There are no labelled claims in {args.data}. Name the folder with --data.")
    rows = [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]
    doubted = outcomes(rows, args.data, set_aside=not args.tuning)
    shares = [[name, str(len(each)), f"{sum(each) / len(each):.1%}"] for name, each in doubted.items()]
    print_table([["claims", "rows", "doubted"], *shares])
    print_scale(rows)


def outcomes(rows: list[Row], data: Path, *, set_aside: bool) -> dict[str, list[bool]]:
    doubted = defaultdict(list)
    for row in sorted(rows, key=lambda row: not row["supported"]):
        if is_set_aside(row["id"]) == set_aside:
            name = "supported" if row["supported"] else "unsupported"
            doubted[name].append(bool(doubt_for_sentence(row["claim"], [row["passage"]])))
    for case in cases(data):
        if is_set_aside(case.id) == set_aside:
            name = "restyled, still right" if case.kind == "same" else f"changed {case.kind}"
            doubted[name].append(bool(doubt_for_sentence(case.claim, [case.passage])))
    doubted["changed, all"] = [each for kind in WRONG for each in doubted[f"changed {kind}"]]
    return doubted


def print_scale(rows: list[Row]) -> None:
    text = "\n".join(row["passage"][:1000] for row in rows)
    print()
    for claims, characters in ((50, 20_000), (500, 20_000), (50, 200_000)):
        reply = "\n\n".join(f"{row['claim'].strip()} [1]" for row in rows[:claims])
        started = time.process_time()
        check_claims(reply, [IndexedSource("", [text[:characters]])])
        spent = (time.process_time() - started) * 1000
        print(f"A reply of {claims} claims that cite a page of {characters:,} characters: {spent:.0f} ms")


def doubt_for_sentence(claim: str, passages: Sequence[str]) -> str:
    return reason_to_doubt(Comparison(claim, [IndexedSource("", passages)]))
