"""Finds dates in text, in numeric and English formats."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_MONTHS = "January February March April May June July August September October November December"
_MONTH_PREFIXES = [month[:3].lower() for month in _MONTHS.split()]
_MONTH_NAMES = {*f"{_MONTHS} {_MONTHS.upper()}".split(), *map(str.title, _MONTH_PREFIXES), "Sept"}
# Alone, a month may be a name or a verb.
_BEFORE_MONTH = ("in ", "In ", "of ", "to ", "from ", "since ", "until ", "last ", "and ", "by ", "before ")
_MONTH = rf"(?P<month>{'|'.join(sorted(_MONTH_NAMES))})\b\.?"
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?\b(?![,.:]\d{1,3}\b)"
_YEAR = r"(?P<year>\d{4})\b"
_PATTERNS = [
    re.compile(form)
    for form in (
        r"\b(?P<year>\d{4})[-/.年] ?(?P<month>[01]?\d)[-/.月] ?(?P<day>[0-3]?\d)(?!\d)",
        rf"\b(?P<day>[0-3]?\d)[-/.](?P<either>[0-3]?\d)[-/.]{_YEAR}",
        rf"\b{_DAY}\.?[ -](?:of )?{_MONTH}(?! \d\d?\b)(?:,?[ -]{_YEAR})?",
        rf"\b{_MONTH}(?: (?:the )?{_DAY})?(?:(?: ?, ?| of | ){_YEAR})?",
    )
]


class Day(NamedTuple):
    """0 for a part that is not given."""

    year: int
    month: int
    day: int


class Date(NamedTuple):
    start: int
    end: int
    readings: tuple[Day, ...]  # 03/04/2020 has two


def find_dates(text: str, *, is_claim: bool = False) -> Iterator[Date]:
    taken: set[int] = set()
    text = text.replace("\n", " ")
    for form in _PATTERNS:
        for match in form.finditer(text):
            span = range(*match.span())
            if taken.isdisjoint(span) and (readings := _read(match, is_claim)):
                taken.update(span)
                yield Date(match.start(), match.start() + len(match[0].rstrip(".")), readings)


def _read(match: re.Match[str], is_claim: bool) -> tuple[Day, ...]:
    year, day = int(match["year"] or 0), int(match["day"] or 0)
    if either := int(match.groupdict().get("either", 0)):
        readings = [Day(year, either, day), Day(year, day, either)]
    elif (month := match.groupdict().get("month", "0")).isdigit():
        readings = [Day(year, int(month), day)]
    elif not (year or day) and is_claim and not match.string.endswith(_BEFORE_MONTH, 0, match.start()):
        return ()
    else:
        readings = [Day(year, _MONTH_PREFIXES.index(month[:3].lower()) + 1, day)]
    return tuple(reading for reading in readings if 1 <= reading.month <= 12 and reading.day <= 31)
