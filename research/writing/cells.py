"""Checks what a model puts in a table's cell."""

import re
from dataclasses import dataclass, field, replace

from conversations.claims.check import Claim
from conversations.claims.dates import find_dates
from conversations.claims.figures import reason_to_doubt
from conversations.claims.passage import Excerpt, quoted_excerpt
from conversations.claims.source import Comparison, IndexedSource
from conversations.engine.evidence import indexed
from conversations.engine.sources import Source
from documents.statements import Statement
from research.writing.row_names import RowNames

MAX_VALUE = 200
NO_SOURCE = "It names no source that this row was given."
NOT_QUOTED = "Its quotation is not in the source."
_NOTHING = re.compile(r"(?i)\W*(?:not found|unknown|n/?a|null)?\W*")


@dataclass(frozen=True, slots=True)
class FilledCell:
    value: str = ""
    source: Source | None = None
    excerpt: Excerpt = field(default_factory=Excerpt)
    problem: str = ""
    # How sources disagree, in the model's words.
    dispute: str = ""

    def as_claim(self, statement: Statement, source: IndexedSource) -> Claim:
        comparison = Comparison(f"{statement.text} {self.excerpt.text}", [source], statement.label)
        doubt = self.problem or (f"Sources disagree: {self.dispute}" if self.dispute else "")
        return Claim(
            statement, (statement.markers[0][0],), comparison, doubt, self.excerpt, keeps_excerpt=True
        )


def checked_cell(names: RowNames, value: str, source: Source | None, quote: str, dispute: str) -> FilledCell:
    if _NOTHING.fullmatch(value) and not (value and source and quote and "found" not in value.lower()):
        return FilledCell()
    if source is None:
        return FilledCell(value, problem=NO_SOURCE)
    cell = FilledCell(value, source, dispute=dispute)
    if not (excerpt := quoted_excerpt(Comparison(value, [indexed(source)]), quote)):
        return replace(cell, problem=NOT_QUOTED)
    # The excerpt is what the reader is shown, and may be a part of the quotation or its whole sentence.
    problem = _figure_problem(value, quote) or _figure_problem(value, excerpt.text)
    # "Works with Slack" is not about Slack, so only a figure is tied to the name beside it.
    texts = [excerpt.text, source.title, source.url]
    if other := names.other_subject(*(texts if any(map(str.isdigit, value)) else [" ".join(texts)])):
        problem = f"Its source is about {other}."
    return replace(cell, excerpt=excerpt, problem=problem)


def _figure_problem(value: str, quote: str) -> str:
    """Stricter than for a sentence: a cell may not round a figure or work one out."""
    quoted = IndexedSource("", [quote])
    comparison = Comparison(value.rstrip("."), [quoted])
    comparison.is_foreign = False  # A few words show no language.
    if doubt := reason_to_doubt(comparison):
        return doubt.replace("in the source", "in its quotation")
    dates = list(find_dates(comparison.claim.text, is_claim=True))
    for number in comparison.claim.numbers:
        exact = number._replace(
            readings=tuple(r._replace(margin=abs(r.value) / 1e9, leeway=0) for r in number.readings)
        )
        is_dated = any(date.start <= number.start < date.end for date in dates)
        if number.digits and not (is_dated or any(map(exact.agrees_with, quoted.numbers))):
            return f"The figure {comparison.claim.text[number.start : number.end]} is not in its quotation."
    return ""
