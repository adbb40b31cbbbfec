"""What code can be sure of: a claim's numbers with their units, its dates and its quotations."""

import re
from collections.abc import Iterator
from itertools import permutations

from conversations.claims.dates import Day, find_dates
from conversations.claims.numbers import Number, Reading
from conversations.claims.source import Comparison, IndexedSource
from conversations.claims.units import UNITS, Unit
from documents.quoting import find_quotation, parts_of
from documents.words import words_of

# A list's number, the digits of a name such as CO2 or COVID-19, and the :00 of a time.
_NO_FIGURE = re.compile(r"(?:^|\n)\W*\d\d?(?=[.)](?:\s|$))|\(\d\d?(?=\))|[A-Z]-?\d\d?\b|:00")
_QUOTATION = re.compile(r'["“„«]([^"“”„«»]+)["”“»]')
_FOREIGN_SCALE = re.compile(r"mil[ljhi]|mio|mrd|mld|md$|bil|mil$|tau|tus|м[ли]|тыс|مل|ألف")
_INSERTION = re.compile(r"\[[^\[\]]*\]")
_SHORTEST_QUOTATION = 4  # fewer words in quotation marks are a title or a term
_LARGEST_COUNT = 12  # up to this, a source may list the items instead of counting them
_MOST_OPERANDS = 6


def reason_to_doubt(comparison: Comparison) -> str:
    if not any(source.sentences_by_key for source in comparison.sources):
        return "There is no text from the source to compare this with."
    doubts = _foreign_doubts(comparison) if comparison.is_foreign else _doubts(comparison)
    return next(doubts, "")


def _doubts(comparison: Comparison) -> Iterator[str]:
    claim, sources = comparison.claim, comparison.sources
    for date in (dates := list(find_dates(claim.text, is_claim=True))):
        if not any(_has_day(source, day) for source in sources for day in date.readings):
            yield f"The date {claim.text[date.start : date.end]} is not in the source."
    skipped = {match.end() for match in _NO_FIGURE.finditer(claim.text)}
    numbers = [
        number
        for number in claim.numbers
        if number.end not in skipped and not any(d.start <= number.start < d.end for d in dates)
    ]
    missing = [number for number in numbers if not _is_stated(number, comparison)]
    for number in _not_worked_out(missing, [each for each in numbers if each not in missing]):
        other = _counterpart(number, comparison)
        if other or number.digits or number.unit or _LARGEST_COUNT < number.readings[0].value < 100:
            has = f", which has {other}" if other else ""
            yield f"The figure {claim.text[number.start : number.end]} is not in the source{has}."
    for quotation in _QUOTATION.findall(claim.text):
        for part in parts_of(_INSERTION.sub("…", quotation)):
            # A PDF's words may be broken at the ends of its lines.
            passages = (passage.replace("-", "") for source in sources for passage in source.passages)
            is_long = len(words_of(part)) >= _SHORTEST_QUOTATION
            if is_long and not any(
                find_quotation(part.replace("-", "").strip(",.;:!? "), passage) for passage in passages
            ):
                yield "The quotation is not in the source."


def _foreign_doubts(comparison: Comparison) -> Iterator[str]:
    """Compares only digits, as "billion" may be "Milliarden" in the source."""
    stated = [other for source in comparison.sources for other in source.numbers]
    for number in (n for n in comparison.claim.numbers if n.digits and not comparison.has(n.digits)):
        alike = (number.agrees_with(other, scale=s) for other in stated for s in _scales(number, other))
        if number.readings[0].value > _LARGEST_COUNT and not any(alike):
            yield f"The figure {comparison.claim.text[number.start : number.end]} is not in the source."


def _scales(*numbers: Number) -> list[float]:
    has_scale = any(each.is_scaled or _FOREIGN_SCALE.match(each.next_word) for each in numbers)
    return [1000.0**power for power in range(-3, 4)] if has_scale else [1]


def _has_day(source: IndexedSource, day: Day) -> bool:
    # A report often gives the year once, and then days without it.
    years = (day.year, 0) if str(day.year) in source.sentences_by_key else (day.year,)
    return any(
        each.month == day.month and day.day in (each.day, 0) and (not day.year or each.year in years)
        for each in source.days
    )


def _is_stated(number: Number, comparison: Comparison) -> bool:
    matches = [
        other
        for source in comparison.sources
        for other in source.numbers
        # A table gives its scale once, as in "in millions".
        for scale in (1, *(() if other.is_scaled else source.scales))
        if number.agrees_with(other, scale=scale)
    ]
    if not number.unit or any(other.unit for other in matches):
        return bool(matches)
    # A bare number does not outweigh the same one in another unit, or another one where the claim comes from.
    alike = (o for s in comparison.sources for o in s.numbers if number.unit.could_be_mistaken_for(o.unit))
    is_near = any(number.agrees_with(o) for each in comparison.closest[:1] for o in each.numbers)
    is_replaced = not is_near and not number.is_scaled and _counterpart(number, comparison)
    return bool(matches) and not (is_replaced or any(number.agrees_with(o, any_unit=True) for o in alike))


def _not_worked_out(missing: list[Number], stated: list[Number]) -> list[Number]:
    """Without the sums, differences, means and ratios of the claim's own sound figures."""
    operands = [each.readings[0] for each in stated if each.unit and each.readings[0].value][-_MOST_OPERANDS:]
    results = []
    for (a, _, unit, _), (b, _, other_unit, _) in permutations(operands, 2):
        if unit == other_unit:
            results += [Reading(value, 0, unit) for value in (a + b, a - b, (a + b) / 2)]
            results += [Reading(value * 100, 0, UNITS["%"][0]) for value in (a / b, abs(a - b) / b)]
            results.append(Reading(a / b, 0, Unit("ratio")))
    exact = [each for each in missing if len(each.digits.replace(".", "").strip("0")) > 1]  # or it is chance
    if sound := [each for each in exact if each.agrees_with(each._replace(readings=tuple(results)))]:
        return _not_worked_out([each for each in missing if each not in sound], stated + sound)
    return missing


def _counterpart(number: Number, comparison: Comparison) -> str:
    """What the closest sentence has in its place: the same amount in another unit, or another amount."""
    counts_things = len(number.next_word) > 3
    others = [
        (not number.agrees_with(other, any_unit=True), sentence.text[other.start : other.end])
        for sentence in comparison.closest[:1]
        for other in sentence.numbers
        if not any(mine.agrees_with(other) for mine in comparison.claim.numbers)
        if number.agrees_with(other, any_unit=True)
        or (
            number.unit == other.unit
            if number.unit
            else counts_things and number.next_word == other.next_word
        )
    ]
    return min(others)[1] if len(others) == 1 or not all(differs for differs, _ in others) else ""
