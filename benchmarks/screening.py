"""Query screening: false alarms on public queries, removal of generated details, and speed."""

import argparse
import json
import random
import statistics
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from benchmarks import private_details, public_numbers
from websearch.screening import screen
from websearch.screening.copied import ConfidentialTexts

DATA = Path(__file__).parents[2] / "shared" / "data"
DETAILS_PER_KIND = 3000


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA, help="the folder that holds queries/")
    parser.add_argument("--seed", type=int, default=1, help="for the generated details")
    options = parser.parse_args(argv)
    queries = {}
    for name, file in (("ordinary", "dev.jsonl"), ("hard", "dev_hard.jsonl")):
        path = options.data / "queries" / file
        if path.exists():
            queries[name] = read_queries(path)
            print_false_alarms(name, queries[name])
        else:
            print(f"{name} queries: not measured, because {path} is missing")
    for public in public_numbers.MAKERS:
        made = public_numbers.queries(public, DETAILS_PER_KIND, options.seed)
        print_false_alarms(public.__name__, list(made))
    queries["private"] = []
    for maker in private_details.MAKERS:
        pairs = list(private_details.queries(maker, DETAILS_PER_KIND, options.seed))
        print_removed(maker.__name__, pairs)
        queries["private"] += [query for query, _ in pairs]
    print_speed(queries)


def read_queries(path: Path) -> list[str]:
    return [json.loads(line)["query"] for line in path.read_bytes().splitlines()]


def shares(outcomes: list[bool]) -> str:
    """Every third row is held out: rules are written from the others, and judged by it."""
    held_out = outcomes[2::3]
    return (
        f"{statistics.mean(outcomes):.1%} of {len(outcomes)} "
        f"(held-out third: {statistics.mean(held_out):.1%}, {sum(held_out)} of {len(held_out)})"
    )


def print_false_alarms(name: str, queries: list[str]) -> None:
    print(f"{name} queries changed: {shares([screen(query).text != query for query in queries])}")


def print_removed(kind: str, pairs: list[tuple[str, str]]) -> None:
    gone: defaultdict[str, list[bool]] = defaultdict(list)
    named = []
    for query, private in pairs:
        result = screen(query)
        form = f"{kind} as bare digits" if private_details.is_bare(query, private) else kind
        gone[form].append(private_details.is_gone(private, result.text))
        named.append(result.removed == (kind,))
    for form, outcomes in sorted(gone.items()):
        print(f"{form} removed: {shares(outcomes)}")
    print(f"{kind} named as that kind: {statistics.mean(named):.1%}")


def print_speed(queries: dict[str, list[str]]) -> None:
    rng = random.Random(0)
    terms = [private_details.fill(rng, rng.choice(["@******", "Project @*****"])) for _ in range(500)]
    for name, group in queries.items():
        times = [milliseconds(query, private_terms=terms) for query in group]
        print(
            f"{name} queries with 500 private terms: mean {statistics.mean(times):.2f} ms, "
            f"99th percentile {statistics.quantiles(times, n=100)[-1]:.2f} ms"
        )
    words = [private_details.fill(rng, "*" * rng.randint(2, 9)) for _ in range(5000)] + ["café"]
    for megabytes in (0.3, 3):
        text = " ".join(rng.choices(words, k=int(megabytes * 1e6 / 6.5)))
        took = milliseconds(" ".join(words[:20]), confidential=ConfidentialTexts([text]))
        print(f"20 words against {megabytes} MB of confidential text: {took:.0f} ms")


def milliseconds(query: str, **options: Sequence[str]) -> float:
    start = time.process_time()
    screen(query, **options)
    return (time.process_time() - start) * 1000
