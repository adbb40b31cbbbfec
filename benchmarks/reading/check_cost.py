"""What the second reader adds to the tokens of a reply that searched once and read two pages."""

import re
from pathlib import Path
from random import Random
from statistics import median

from benchmarks.reading.evidence import PLAIN_TEXT, rows_of
from benchmarks.reading.stage import Json, Stage, fetching

_SENTENCE = re.compile(r"(?<=\. )[A-Z][a-z][^.\[\]\n*_|<$]{80,220}(?=\. [A-Z])")


async def added_share(stage: Stage, data: Path, claims: int) -> list[str]:
    """The pages are two papers, and the claims are sentences from what the model was given of them."""
    papers, random, shares = list(rows_of(data / "papers.jsonl.xz")), Random(0), []

    def answer(results: list[Json]) -> str:
        sentences = [
            f"{sentence} [cite:{each['number']}]."
            for each in results[-1]["results"]
            for sentence in _SENTENCE.findall(" ".join(each["passages"]))
        ]
        return " ".join(random.sample(sentences, min(claims, len(sentences))))

    stage.answer = answer
    for first in range(0, len(papers) - 5, 2):
        five = papers[first : first + 5]
        urls = [stage.publish(f"{each['id']}", each["text"].encode(), PLAIN_TEXT) for each in five]
        excerpts = ([each["text"][at : at + 300] for at in range(2000, 3200, 300)] for each in five)
        stage.search_results = [
            [
                {"url": url, "title": "A paper", "description": texts[0], "extra_snippets": texts[1:]}
                for url, texts in zip(urls, excerpts, strict=True)
            ]
        ]
        question = five[0]["questions"][0]["question"]
        await stage.ask(question, [("web_search", {"query": question})], fetching(*urls[:2]))
        before, after = _tokens(stage.reply), _tokens(await stage.checked())
        shares.append(after / before - 1)
    return [f"{median(shares):.0%}", f"{max(shares):.0%}"]


def _tokens(reply: Json) -> int:
    return int(reply["usage"]["input_tokens"] + reply["usage"]["output_tokens"])
