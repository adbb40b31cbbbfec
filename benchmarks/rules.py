"""Time to put one search's results through an organization's site rules, and ten times as many rules."""

import os
import tempfile
import timeit
from functools import partial
from statistics import median

import django

from benchmarks.options import count, parser_for
from benchmarks.report import print_table

CALLS = 200


def main(argv: list[str]) -> None:
    parser = parser_for("rules", __doc__)
    parser.add_argument("--results", type=count, default=20, help="default: 20")
    parser.add_argument("--rules", type=count, nargs="+", default=[1000, 10_000], help="default: 1000 10000")
    args = parser.parse_args(argv)

    # The module under test imports models, though no database is opened.
    with tempfile.TemporaryDirectory() as home:
        os.environ.setdefault("CITEWELL_HOME", home)
        os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
        django.setup()
    rows = [_measure(args.results, size, kind) for size in args.rules for kind in ("blocked", "allowed")]
    print_table([["rules", "results", "removed", "ms a search"], *rows])


def _measure(results: int, size: int, kind: str) -> list[str]:
    from websearch.providers.base import Hit
    from websearch.search import apply_rules
    from websearch.sites import Rules

    sites = [f"site{n}.example" for n in range(size)]
    rules = Rules().narrowed(never=sites) if kind == "blocked" else Rules().narrowed(only=sites)
    listed = [f"docs.{sites[n * 47 % size]}" for n in range(results // 2)]
    lookalikes = [f"docs.not{sites[n % size]}" for n in range(results - len(listed))]
    hits = [
        Hit(f"https://{host}/page/{n}", "A title", ("Text",)) for n, host in enumerate(listed + lookalikes)
    ]

    kept, removed = apply_rules(hits, rules)
    if [result.site for result in kept] != (lookalikes if kind == "blocked" else listed):
        raise SystemExit(f"With {size:,} {kind} sites, the wrong results were kept.")
    seconds = median(timeit.repeat(partial(apply_rules, hits, rules), number=CALLS, repeat=5)) / CALLS
    return [f"{size:,} {kind}", str(results), str(removed), f"{1000 * seconds:.3f}"]
