"""How often the evidence for a labelled question is in what the model is given."""

import json
import lzma
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from benchmarks.reading.stage import Json, Stage, fetching, passages_in
from benchmarks.sampling import is_set_aside

PLAIN_TEXT = "text/plain; charset=utf-8"


@dataclass(frozen=True, slots=True)
class Outcome:
    is_hit: bool
    # In characters.
    given: int
    whole: int


def rows_of(path: Path) -> Iterator[Json]:
    with (lzma.open if path.suffix == ".xz" else open)(path, "rt", encoding="utf-8") as lines:
        yield from map(json.loads, lines)


async def filings(stage: Stage, data: Path, *, set_aside: bool) -> list[Outcome]:
    """A form feed ends a page, so a filing's text has the pages of its PDF."""
    texts = {row["document"]: "\f".join(row["pages"]) for row in rows_of(data / "filings.jsonl.xz")}
    outcomes = []
    for row in rows_of(data / "filing-questions.jsonl"):
        if is_set_aside(row["document"]) == set_aside:
            text = texts[row["document"]]
            url = stage.publish("filing", text.encode(), PLAIN_TEXT)
            given = passages_in(await stage.ask(f"{row['question']} {url}", fetching(url, find=row["find"])))
            is_hit = any(each.startswith(f"[p. {page}]") for each in given for page in row["pages"])
            outcomes.append(Outcome(is_hit, sum(map(len, given)), len(text)))
    return outcomes


async def papers(stage: Stage, data: Path, *, set_aside: bool, with_find: bool) -> list[Outcome]:
    outcomes = []
    for paper in rows_of(data / "papers.jsonl.xz"):
        url = stage.publish("paper", paper["text"].encode(), PLAIN_TEXT)
        for row in paper["questions"] if is_set_aside(paper["id"]) == set_aside else ():
            step = fetching(url, find=row["question"]) if with_find else fetching(url)
            given = passages_in(await stage.ask(f"{row['question']} {url}", step))
            answer = "".join(row["answer"].split())
            is_hit = any(answer in "".join(each.split()) for each in given)
            outcomes.append(Outcome(is_hit, sum(map(len, given)), len(paper["text"])))
    return outcomes


def summary(outcomes: list[Outcome]) -> list[str]:
    hits, sizes = sum(each.is_hit for each in outcomes), [each.given for each in outcomes]
    return [
        f"{hits} of {len(outcomes)}, {hits / len(outcomes):.0%}",
        f"{median(sizes):,.0f} / {max(sizes):,}",
        f"1/{median(each.whole / max(each.given, 1) for each in outcomes):.0f}",
    ]
