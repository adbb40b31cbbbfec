"""Checks a claim's dates and numbers against its sources."""

import re
from collections.abc import Iterator

from conversations.claims.dates import Day
from conversations.claims.numbers import Number
from conversations.claims.source import Comparison, IndexedSource, Sentence

_LIST_NUMBER = re.compile(r"(?:^|\n)\W*\d\d?(?=[.)](?:\s|$))|\(\d\d?(?=\))")
_DECADE = re.compile(r"0['’]?s\b")
_LARGEST_COUNT = 12  # up to this, a source may list the items or spell the number instead of using digits


def date_doubt(comparison: Comparison) -> str:
    for date in comparison.claim.dates:
        if not any(_has_day(source, day) for source in comparison.sources for day in date.readings):
            return f"The date {comparison.claim.text[date.start : date.end]} is not in the source."
    return ""


def _has_day(source: IndexedSource, day: Day) -> bool:
    if day in source.partial_days:
        return True
    # A report often gives the year once, and then days without it.
    return str(day.year) in source.sentences_by_key and not source.days.isdisjoint(
        Day(0, day.month, number) for number in ([day.day] if day.day else range(32))
    )


def number_doubt(comparison: Comparison) -> str:
    claim = comparison.claim
    for number in _stated_numbers(claim):
        written = claim.text[number.start : number.end]
        conflicting = _conflicting_number(number, comparison)
        if any(number.agrees_with(other) for source in comparison.sources for other in source.numbers):
            if conflicting and not _is_in_related_sentence(number, comparison):
                return f"The source has {conflicting} where this has {written}."
        elif conflicting or not _may_be_counted(number, written):
            return f"The number {written} is not in the source."
    return ""


def foreign_number_doubt(comparison: Comparison) -> str:
    """For a source in another language. Compares only digits, as "billion" may be "Milliarden" there."""
    claim = comparison.claim
    for number in claim.numbers:
        written = claim.text[number.start : number.end]
        if not written[0].isdigit() or number.values[0] <= _LARGEST_COUNT or comparison.has(written):
            continue
        stated = (other for source in comparison.sources for other in source.numbers)
        if not any(number.agrees_with(other) or _digits(number) & _digits(other) for other in stated):
            return f"The number {written} is not in the source."
    return ""


def _digits(number: Number) -> set[str]:
    return {f"{value:.9e}".partition("e")[0] for value in number.values}


def _stated_numbers(claim: Sentence) -> Iterator[Number]:
    list_numbers = {match.end() for match in _LIST_NUMBER.finditer(claim.text)}
    for number in claim.numbers:
        if number.end in list_numbers or any(date.start <= number.start < date.end for date in claim.dates):
            continue
        is_decade = _DECADE.match(claim.text, number.end - 1)
        yield number._replace(values=(number.values[0] + 4.5,), margin=4.5) if is_decade else number


def _may_be_counted(number: Number, written: str) -> bool:
    return number.is_vague or (written.isalpha() and number.values[0] <= _LARGEST_COUNT and not number.unit)


def _is_in_related_sentence(number: Number, comparison: Comparison) -> bool:
    """Whether a sentence that gives the number is about the same thing as the claim."""
    before, after = comparison.claim.neighbours(number.start, number.end)
    return any(
        number.agrees_with(other)
        for sentence, shared in comparison.sentences_with(comparison.claim.keys).items()
        for other in sentence.numbers
        if sentence in comparison.closest[:1] or shared > 2 or (sentence.keys & {before, after})
    )


def _conflicting_number(number: Number, comparison: Comparison) -> str:
    """A different number that the closest source sentences have next to the same words, if any."""
    claim = comparison.claim
    before, after = claim.neighbours(number.start, number.end)
    for sentence in comparison.closest:
        for other in sentence.numbers:
            its_before, its_after = sentence.neighbours(other.start, other.end)
            same_sides = [before and before == its_before, after and after == its_after]
            same_place = all(same_sides) if number.is_vague or other.is_vague else any(same_sides)
            if same_place and not any(mine.agrees_with(other) for mine in claim.numbers):
                return sentence.text[other.start : other.end]
    return ""
