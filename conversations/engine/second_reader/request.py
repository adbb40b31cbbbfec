"""What the second reader is shown: some claims, and the few sentences of each source that bear on them."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from math import log

from agents.llm.base import Json, byte_size
from conversations.claims.check import Claim
from conversations.claims.source import MAX_CLAIM, IndexedSource, Sentence
from documents.tables import table_heading_at

CLAIMS_PER_CALL = 25
# In characters. A reply's claims share the first, within the other two for each.
EVIDENCE_PER_REPLY, LEAST_EVIDENCE, MOST_EVIDENCE = 6000, 350, 1500
# Words cannot find a claim's passage in another language, so the reader gets this much of the source.
FOREIGN_EVIDENCE = 12_000
LONGEST_TABLE_HEADING = 400

Evidence = dict[Sentence, IndexedSource]


def requests_for(claims: Sequence[Claim], room: int) -> Iterator[tuple[range, str]]:
    """Each call's claims, by index, and its message. `room` is in bytes."""
    each = min(max(EVIDENCE_PER_REPLY // len(claims), LEAST_EVIDENCE), MOST_EVIDENCE, room // 8)
    first, size, evidence = 0, 0, Evidence()
    for index, claim in enumerate(claims):
        own = _evidence(claim, min(FOREIGN_EVIDENCE, room // 4) if claim.comparison.is_foreign else each)
        if index > first and (index - first == CLAIMS_PER_CALL or size + _size(claim, own, evidence) > room):
            yield range(first, index), _message(claims, range(first, index), evidence)
            first, size, evidence = index, 0, {}
        size += _size(claim, own, evidence)
        evidence |= own
    yield range(first, len(claims)), _message(claims, range(first, len(claims)), evidence)


def _size(claim: Claim, own: Evidence, known: Evidence) -> int:
    return 200 + byte_size(claim.text[:MAX_CLAIM] + "".join(each.text for each in own if each not in known))


def _evidence(claim: Claim, room: int) -> Evidence:
    """The sentences that cover the claim, their neighbours, others with its rarer words, and the start."""
    comparison = claim.comparison
    scores = Counter[Sentence]()
    for key in sorted(comparison.keys):
        having = comparison.sentences_with([key])
        scores.update(dict.fromkeys(having, 1 / log(2 + len(having))))
    owners = Evidence()
    for source in comparison.sources:
        owners |= dict.fromkeys(source.sentences, source)
    covering = [each for each in comparison.closest if each in owners]
    around = [each for best in covering[:2] for each in _neighbours(best, owners[best].sentences)]
    best = [each for each, _ in scores.most_common(20) if each in owners]
    chosen = Evidence()
    for sentence in (*covering, *best[:2], *around, *best[2:], *owners):
        if sentence not in chosen:
            if (room := room - len(sentence.text)) < 0 and chosen and sentence not in covering[:2]:
                break
            chosen[sentence] = owners[sentence]
    return chosen


def _neighbours(sentence: Sentence, sentences: list[Sentence]) -> list[Sentence]:
    at = sentences.index(sentence)
    return [each for each in sentences[max(at - 1, 0) : at + 2] if each.passage is sentence.passage]


def _message(claims: Sequence[Claim], batch: range, evidence: Evidence) -> str:
    """As JSON, so that a page's text cannot pass for a claim or for instructions."""
    cited = [source for index in batch for source in claims[index].comparison.sources]
    numbers = {source: number for number, source in enumerate(dict.fromkeys(cited), 1)}
    sources = [
        {"source": f"S{number}", "title": source.title[:200], "excerpts": _excerpts(source, evidence)}
        for source, number in numbers.items()
    ]
    shown: list[Json] = []
    for index in batch:
        claim = claims[index]
        under = {"under": claim.statement.heading} if claim.statement.heading else {}
        names = [f"S{numbers[source]}" for source in claim.comparison.sources]
        uncited = {} if claim.statement.markers else {"uncited": True}
        shown.append(
            {"claim": index + 1, **under, "text": claim.text[:MAX_CLAIM], "sources": names, **uncited}
        )
    return json.dumps({"sources": sources, "claims": shown}, ensure_ascii=False, separators=(",", ":"))


def _excerpts(source: IndexedSource, evidence: Evidence) -> list[str]:
    """In reading order, with neighbours joined. A row comes after its table's heading."""
    runs: list[list[Sentence]] = []
    follows = False
    for sentence in source.sentences:
        if is_chosen := sentence in evidence:
            if not (follows and runs[-1][0].passage is sentence.passage):
                runs.append([])
            runs[-1].append(sentence)
        follows = is_chosen
    excerpts = []
    for first, last in ((run[0], run[-1]) for run in runs):
        heading = _heading_given_with(first.passage, source) or table_heading_at(first.passage, first.start)
        excerpts += [heading[:LONGEST_TABLE_HEADING], first.passage[first.start : last.end]]
    return list(dict.fromkeys(filter(None, excerpts)))


def _heading_given_with(passage: str, source: IndexedSource) -> str:
    """A table's heading is recorded right after the rows that it was given with."""
    following = source.passages[source.passages.index(passage) + 1 :][:1]
    place = source.places.get(following[0]) if following else None
    return following[0] if place and place.start is None else ""
