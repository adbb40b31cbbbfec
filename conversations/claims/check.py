"""Compares each claim of a reply with the text that its sources gave."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

from conversations.claims.figures import reason_to_doubt
from conversations.claims.passage import Excerpt, closest_excerpt
from conversations.claims.source import Comparison, IndexedSource
from documents.statements import Statement, statements

Verdict = Literal["full", "partial", "none"]


@dataclass(slots=True)
class Claim:
    statement: Statement
    sources: tuple[int, ...]  # their numbers
    comparison: Comparison
    doubt: str  # about its figures
    excerpt: Excerpt
    verdict: Verdict | None = None  # the second reader's
    keeps_excerpt: bool = False  # whatever the second reader quotes

    @classmethod
    def of(cls, statement: Statement, numbers: Sequence[int], sources: Sequence[IndexedSource]) -> "Claim":
        comparison = Comparison(statement.text, sources, statement.label)
        doubt, excerpt = reason_to_doubt(comparison), closest_excerpt(comparison)
        return cls(statement, tuple(numbers), comparison, doubt, excerpt)

    @property
    def text(self) -> str:
        return ": ".join(filter(None, (self.statement.label, self.statement.text)))


def check_claims(text: str, sources: Sequence[IndexedSource]) -> list[Claim]:
    """One claim for each sentence or cell of the Markdown that has a marker. `[n]` cites `sources[n - 1]`."""

    @cache
    def on_pages(number: int, pages: frozenset[int | None]) -> IndexedSource:
        source = sources[number - 1]
        places = {text: place for text, place in source.places.items() if place.page in pages}
        return IndexedSource(source.title, list(places), places) if places and None not in pages else source

    def check(each: Statement) -> Claim:
        numbers = list(dict.fromkeys(number for number, _ in each.markers))
        named = [on_pages(n, frozenset(page for of, page in each.markers if of == n)) for n in numbers]
        claim, whole = Claim.of(each, numbers, named), [sources[number - 1] for number in numbers]
        # Perhaps only the page is wrong. The excerpt then leads to the right one.
        return Claim.of(each, numbers, whole) if claim.doubt and named != whole else claim

    return [check(each) for each in statements(text, len(sources)) if each.markers]
