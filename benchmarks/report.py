"""Runs as a table, and as JSON."""

import json
import os
import platform
from collections import Counter
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks import script
from benchmarks.driver import Run

FIGURES = ("cpu_ms", "first_p50", "first_p95", "total_p50", "total_p95", "fakes_late_p95")


def summarize(runs: list[Run]) -> list[dict[str, Any]]:
    """One row for each product and number of people: the median of each figure, and all failures."""
    groups: dict[tuple[str, int], list[Run]] = {}
    for run in runs:
        groups.setdefault((run.product, run.people), []).append(run)
    return [
        {
            "product": product,
            "people": people,
            "sent": sum(run.sent for run in group),
            "failures": dict(sum((Counter(run.failures) for run in group), Counter())),
            "cpu_ms_range": [pick(run.cpu_ms for run in group) for pick in (min, max)],
            **{name: _median([getattr(run, name) for run in group]) for name in FIGURES},
        }
        for (product, people), group in groups.items()
    ]


def _median(values: list[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return median(known) if known else None


def _seconds(*values: float | None) -> str:
    return " / ".join("-" if value is None else f"{value:.3f}" for value in values)


def print_table(rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    print()
    for row in rows:
        print("   ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def print_runs(runs: list[Run]) -> None:
    rows = [["", "people", "CPU ms a reply", "first text", "whole reply", "fakes late", "failed"]]
    for row in summarize(runs):
        kinds = "".join(f", {count} {kind}" for kind, count in row["failures"].items())
        rows.append(
            [
                row["product"],
                str(row["people"]),
                "{:.1f} ({:.1f}-{:.1f})".format(row["cpu_ms"], *row["cpu_ms_range"]),
                _seconds(row["first_p50"], row["first_p95"]),
                _seconds(row["total_p50"], row["total_p95"]),
                _seconds(row["fakes_late_p95"]),
                f"{sum(row['failures'].values())} of {row['sent']}{kinds}",
            ]
        )
    print_table(rows)
    print(
        f"\nMedians of the runs, against fakes. Delays are p50 / p95 in seconds over the ideal: "
        f"{script.IDEAL_FIRST:.2f} to the first text,\n{script.IDEAL_TOTAL:.2f} to the end. "
        "If the fakes are more than a few milliseconds late (p95), the machine was too busy."
    )


def write_json(path: Path, runs: list[Run], **more: Any) -> None:
    figures = {
        "measured_at": datetime.now(UTC).isoformat(timespec="seconds"),
        "machine": {"cores": os.cpu_count(), "cpu": platform.machine(), "python": platform.python_version()},
        "ideal": {"first": script.IDEAL_FIRST, "total": script.IDEAL_TOTAL},
        **more,
        "summary": summarize(runs),
        "runs": [asdict(run) for run in runs],
    }
    path.write_text(json.dumps(figures, indent=2) + "\n")
    print(f"Wrote {path}.")


def require_sound(runs: list[Run]) -> None:
    for run in runs:
        if not run.is_sound:
            raise SystemExit(
                f"{run.product} with {run.people} people: {run.sent} questions, {run.searches} searches, "
                f"failures: {run.failures or 'none'}."
            )
