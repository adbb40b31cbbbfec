"""Numbers in digits or in English words, with their scale, unit and precision."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from conversations.claims.units import UNITS, Unit, convert


def _word_values(words: str, start: int, step: int = 1) -> dict[str, int]:
    return {word: start + step * index for index, word in enumerate(words.split())}


_SMALL = _word_values(
    """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen""",
    0,
) | _word_values("twenty thirty forty fifty sixty seventy eighty ninety", 20, 10)
_ORDINALS = _word_values(
    """first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth
    fifteenth sixteenth seventeenth eighteenth nineteenth twentieth""",
    1,
)
_IMPLIED = {
    "both": 2,
    "twice": 2,
    "double": 2,
    "pair": 2,
    "couple": 2,
    "dozen": 12,
    "half": 50,
    "quarter": 25,
}
_SCALES = {"hundred": 1e2, "thousand": 1e3, "lakh": 1e5, "million": 1e6, "crore": 1e7, "billion": 1e9}
_SCALES |= {"trillion": 1e12}
_SHORT_SCALES = {
    "k": 1e3,
    "m": 1e6,
    "mn": 1e6,
    "b": 1e9,
    "bn": 1e9,
    "tn": 1e12,
    "万": 1e4,
    "亿": 1e8,
    "億": 1e8,
}
_SPELLED = _SMALL | _ORDINALS | _IMPLIED

_WORD = "|".join(_SMALL | _SCALES)
_NUMBER = re.compile(
    rf"""(?:(?P<digits>\d{{1,3}}(?:[ \u00a0\u202f\u2009'’]\d{{3}}){{1,5}}(?![\d])(?:[.,]\d{{1,9}})?
                      |(?:\d{{1,30}}|(?<![^\s(])(?=\.\d))(?:[.,]\d{{1,30}}){{0,6}})(?<=\d)
           (?:[ -]?(?P<scale>{"|".join(_SCALES)}|bn|mn)\b|(?P<short>[kmb]\b|tn\b|[万亿億]))?
        |\b(?=[b-hl-qstz])(?P<words>(?:{_WORD})(?:(?:[ -]|(?<=dred)[ ]and[ ])(?:{_WORD})){{0,12}}
                     |{"|".join(_ORDINALS | _IMPLIED)})\b)
       (?=[ \u00a0-]?(?:degrees?[ ])?(?P<unit>%|per[ ]cent|°[ ]?[cf]|km/h|[a-zµμ]{{1,12}}[2²]?)(?![a-z]))?
    """,
    re.X | re.I,
)
_ROUGHLY = re.compile(
    r"(?:about|around|roughly|approx\w*\.?|nearly|almost|some|over|under|than|least|to|estimated|~)\W{0,2}$",
    re.I,
)
_RANGE_FROM = re.compile(r"(\d\d)\d\d ?[-–/] ?$")


class Number(NamedTuple):
    start: int
    end: int
    values: tuple[float, ...]  # 1.500 has two readings
    margin: float  # how far off a value can be and still round to this one
    unit: Unit | None
    is_vague: bool  # "one", "first" and "both" are more often figures of speech than counts

    def agrees_with(self, stated: "Number") -> bool:
        values = stated.values
        if self.unit and stated.unit and self.unit != stated.unit:
            if self.unit.measures != stated.unit.measures:
                return False
            converted = [convert(value, stated.unit, self.unit) for value in values]
            return any(
                math.isclose(mine, theirs, rel_tol=0.01, abs_tol=self.margin)
                for mine in self.values
                for theirs in converted
            )
        return any(abs(mine - theirs) <= self.margin for mine in self.values for theirs in values)


def find_numbers(text: str) -> Iterator[Number]:
    for match in _NUMBER.finditer(text):
        unit = UNITS.get((match["unit"] or "").casefold().replace(" ", ""))
        if match["digits"]:
            yield _from_digits(match, unit)
        elif (words := match["words"].lower()).isascii():
            value = _from_words(words)
            is_vague = words in _IMPLIED or words in ("one", "zero", "first", "second", "third", *_SCALES)
            yield Number(*match.span(), (value,), _margin(match, value, 1), unit, is_vague)


def _from_digits(match: re.Match[str], unit: Unit | None) -> Number:
    digits = re.sub(r"[^\d.,]", "", match["digits"])
    before = match.string[max(match.start() - 7, 0) : match.start()]
    scale_name = (match["scale"] or match["short"] or "").casefold()
    scale = _SCALES.get(scale_name) or _SHORT_SCALES.get(scale_name, 1)
    readings = _readings(digits)
    values = [float(reading) * scale for reading in readings]
    if scale_name == "m" and not before.endswith(("$", "€", "£")):  # metres or millions
        values, scale = [*(float(reading) for reading in readings), *values], 1
        unit = UNITS["m"] if match["short"] == "m" else None
    if len(digits) == 2 and digits.isdigit() and (century := _RANGE_FROM.search(before)):  # 1914–18
        values.append(float(century[1] + digits))
    if re.fullmatch(r"(?:^|.*[\s(])[-−]", before) and unit and unit.measures in ("temperature", "share"):
        values = [-value for value in values] + (values if unit.measures == "share" else [])
    step = scale / 10 ** len(readings[0].partition(".")[2])
    return Number(*match.span(), tuple(values), _margin(match, values[0], step), unit, False)


def _readings(digits: str) -> list[str]:
    """The digits with a full stop as the decimal point, the English reading first."""
    if re.fullmatch(r"\d\d?\.\d\d?\.\d{4}", digits):  # a date gives its year, month and day
        return digits.split(".")[::-1]
    readings = []
    for group, point in (",.", ".,"):
        if re.fullmatch(
            rf"(?:\d*|[1-9]\d{{0,2}}(?:[{group}]\d\d)*(?:[{group}]\d{{3}})+)(?:[{point}]\d+)?", digits
        ):
            readings.append(digits.replace(group, "").replace(point, "."))
    # Anything else is a version or a list, such as 3.11.2, and only has to equal itself.
    return list(dict.fromkeys(readings)) or ["0." + re.sub(r"\D", "00", digits)]


def _from_words(words: str) -> float:
    total = group = 0.0
    for word in re.findall(r"\w+", words.replace(" and ", " ")):
        if word == "hundred":
            group = (group or 1) * 100
        elif word in _SCALES:
            total, group = total + (group or 1) * _SCALES[word], 0
        else:
            group += _SPELLED[word]
    return total + group


def _margin(match: re.Match[str], value: float, step: float) -> float:
    """Half a unit of the last significant digit. Trailing zeros are significant except after "about"."""
    is_year = match[0].isdigit() and 1000 < value < 2100
    if (
        value >= 10
        and not is_year
        and _ROUGHLY.search(match.string[max(match.start() - 16, 0) : match.start()])
    ):
        whole = str(int(value))
        rounded_to = 10 ** (len(whole) - len(whole.rstrip("0")))
        step = max(step, min(rounded_to, value / 5)) if value.is_integer() else step
    return step / 2
