"""How often the claim check doubts supported, unsupported and deliberately changed claims, and how fast."""

import argparse
import json
import time
from collections.abc import Sequence
from pathlib import Path
from random import Random
from statistics import mean
from typing import Any

from benchmarks.claim_changes import CHANGES
from conversations.claims.check import check_claims, reason_to_doubt
from conversations.claims.source import Comparison, IndexedSource
from websearch.providers.base import make_hit

DATA = Path(__file__).parents[2] / "shared" / "data" / "citations" / "dev.jsonl"
CHANGES_PER_CLAIM = 3

Row = dict[str, Any]
Outcome = tuple[bool, bool]  # supported, doubted


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--data", type=Path, default=DATA, help="rows of {id, source, claim, passage, supported}"
    )
    path = parser.parse_args(argv).data
    if not path.is_file():
        parser.error(f"There are no labelled claims at {path}. Name the file with --data.")
    with path.open(encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    print_accuracy(rows)
    print_as_results(rows)
    print_changes([row for row in rows if row["supported"]])
    print_scale(rows)


def print_accuracy(rows: list[Row]) -> None:
    started = time.process_time()
    outcomes = [(row["supported"], bool(doubt_for_sentence(row["claim"], [row["passage"]]))) for row in rows]
    spent = time.process_time() - started
    print(
        f"Claim check, {len(rows)} claims: {spent / len(rows) * 1000:.2f} ms a claim, with reading its source"
    )
    print(f"{'doubted':<36}{'supported':>10}{'unsupported':>13}{'balanced accuracy':>19}")
    print_rates("all", outcomes)
    for name in sorted({row["source"] for row in rows}):
        print_rates(
            f"  {name}", [pair for pair, row in zip(outcomes, rows, strict=True) if row["source"] == name]
        )


def print_as_results(rows: list[Row]) -> None:
    """A search result carries only so much of a page, and the check sees no more than the model did."""
    results = []
    for row in rows:
        hit = make_hit(url="", title="", passages=[row["passage"]])
        results.append((row["supported"], bool(doubt_for_sentence(row["claim"], hit.passages))))
    print_rates("each passage as one search result", results)


def doubted_share(results: list[Outcome], *, supported: bool) -> float:
    shares = [doubted for label, doubted in results if label == supported]
    return sum(shares) / len(shares)


def print_rates(name: str, results: list[Outcome]) -> None:
    wrong, right = doubted_share(results, supported=True), doubted_share(results, supported=False)
    print(f"{name:<36}{wrong:>10.1%}{right:>13.1%}{(1 - wrong + right) / 2:>19.3f}")


def print_changes(rows: list[Row]) -> None:
    print("Supported claims with one fact changed, doubted:")
    every = []
    for kind, change in CHANGES.items():
        changed = {
            (claim, row["passage"])
            for row in rows
            for attempt in range(CHANGES_PER_CLAIM)
            if (claim := change(row["claim"], row["passage"], Random(f"{row['id']}{attempt}")))
        }
        doubted = [bool(doubt_for_sentence(claim, [passage])) for claim, passage in changed]
        every += doubted
        if doubted:
            print(f"  {kind:<10}{mean(doubted):>7.1%} of {len(doubted)}")
    print(f"  {'all':<10}{mean(every):>7.1%} of {len(every)}")


def print_scale(rows: list[Row]) -> None:
    text = "\n".join(row["passage"][:1000] for row in rows)
    for claims, characters in ((50, 20_000), (500, 20_000), (50, 100_000)):
        reply = "\n\n".join(f"{row['claim'].strip()} [1]" for row in rows[:claims])
        started = time.process_time()
        check_claims(reply, [IndexedSource("", [text[:characters]])])
        spent = (time.process_time() - started) * 1000
        print(f"A reply of {claims} claims that cite a page of {characters:,} characters: {spent:.0f} ms")


if __name__ == "__main__":
    main()


def doubt_for_sentence(claim: str, passages: Sequence[str]) -> str:
    return reason_to_doubt(Comparison(claim, [IndexedSource("", passages)]))
