"""Numbers in digits or in English words, with their scale, unit and precision."""

import re
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from conversations.claims.units import UNITS, Unit

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety"""
_ORDINALS = "zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_SPELLED = {
    word: max(n, (n - 18) * 10) for each in (_SMALL, _ORDINALS) for n, word in enumerate(each.split())
}
SCALES = {"hundred": 1e2, "thousand": 1e3, "lakh": 1e5, "million": 1e6, "crore": 1e7, "billion": 1e9}
SCALES |= {"trillion": 1e12}
_SHORT = {"k": 1e3, "m": 1e6, "mn": 1e6, "b": 1e9, "bn": 1e9, "tn": 1e12, "万": 1e4, "亿": 1e8, "億": 1e8}
_WORD = "|".join([*_SMALL.split(), *SCALES])
_NUMBER = re.compile(
    rf"""(?:(?P<currency>[$€£¥₹]|\b(?:usd|cad|aud|eur|gbp|chf|jpy|cny|rmb|inr))\s?\(?)?
       (?:(?P<digits>\d{{1,3}}(?:[\u00a0\u202f\u2009'’ ]\d{{3}}){{1,5}}(?![\d,.]?\d)
                    |(?:\d{{1,30}}|(?<![^\s($])(?=\.\d))(?:[.,]\d{{1,30}}){{0,6}})(?<=\d)
          (?:\)?[\s-]?(?P<scale>{"|".join(SCALES)}|bn|mn)\b|(?P<short>[kmb]\b|tn\b|[万亿億]))?
         |\b(?=[b-hl-qstz])(?P<words>(?:{_WORD})(?:(?:[ -]|(?<=dred)[ ]and[ ])(?:{_WORD})){{0,12}}
                                    |{"|".join(_ORDINALS.split())})\b)
       (?=(?P<after>[\s-]?(?:degrees?[ ]|U\.?S\.?[ ]|(?:full|calendar|fiscal|consecutive|business)[ ])?
          (?P<unit>[%€£]|per[ ]cent|(?:percentage|basis)[ ]points?|°[ ]?[cf]|km/h
                  |(?:square\s)?[^\W\d]{{1,20}}2?)(?!\w)))?
    """,
    re.X | re.I,
)
_ROUGHLY = re.compile(r"(?i)(?:about|around|roughly|approx\w*|nearly|almost|some|over|under|than|~)\W{0,2}$")
_AT_LEAST = re.compile(r"(?i)(?:over|more than|above|at least)\W{0,2}$")
_RANGE = re.compile(rf" ?(?:[-–]|to|and) ?\W?[\d.,]+ ({'|'.join(SCALES)})")
_CENTURY = re.compile(r"(\d\d)\d\d ?[-–/] ?$")
_DECADE, _AFTERNOON = re.compile(r"['’]?s\b"), re.compile(r"(?i)(?::\d\d)? ?p\.?m\b")


class Reading(NamedTuple):
    value: float
    margin: float  # how far off a value can be and still round to this one
    unit: Unit | None
    leeway: float = 0  # how much more it may be, after "over"


class Number(NamedTuple):
    start: int
    end: int  # after its unit
    readings: tuple[Reading, ...]  # 1.500 has two, and so has 5m
    digits: str  # empty if it is in words
    is_scaled: bool
    next_word: str

    @property
    def unit(self) -> Unit | None:
        return self.readings[0].unit

    def agrees_with(self, stated: "Number", *, scale: float = 1, any_unit: bool = False) -> bool:
        """Whether `stated`, times `scale`, may be written as this."""
        for (mine, margin, unit, leeway), (theirs, _, its, _) in product(self.readings, stated.readings):
            if unit and its and unit != its and not any_unit:
                if unit.measures != its.measures:
                    continue
                theirs, margin = (
                    (theirs - its.zero) * its.size / unit.size + unit.zero,
                    max(min(margin, mine / 20), mine / 100),
                )
            if -margin <= theirs * scale - mine <= margin + leeway:
                return True
        return False


def find_numbers(text: str) -> Iterator[Number]:
    for match in _NUMBER.finditer(text):
        if match["words"] and not match["words"].isascii():  # Ignoring case, ſ is an s.
            continue
        after = "".join((match["unit"] or "").lower().split())
        units = UNITS.get((match["currency"] or after).lower(), (None,))
        scale_name = (match["scale"] or match["short"] or "").lower()
        scale = SCALES.get(scale_name) or _SHORT.get(scale_name, 1)
        before = text[max(match.start() - 16, 0) : match.start()]
        amounts = _from_digits(match, before) if match["digits"] else [(_from_words(match["words"]), 1.0)]
        leeway = scale / 2 if _AT_LEAST.search(before) and len(f"{amounts[0][0]:f}".strip("0.")) == 1 else 0
        # In "5 to 10 million", the scale belongs to both.
        shared = [SCALES[to[1]]] if scale == 1 and (to := _RANGE.match(text, match.end())) else []
        readings = [
            Reading(value * times, _step(value, step, before, match[0]) * times / 2, unit, value * leeway)
            for (value, step), unit, times in product(amounts, units, [scale, *shared])
        ]
        if scale_name == "m" and not match["currency"]:  # metres, or millions
            readings = [Reading(value, step / 2, UNITS["m"][0]) for value, step in amounts] + readings
        end = match.end("after") if after in UNITS and not match["currency"] else match.end()
        start = match.start() - (readings[0].value < 0)
        yield Number(start, end, tuple(readings), match["digits"] or "", scale > 1, after)


def _from_digits(match: re.Match[str], before: str) -> list[tuple[float, float]]:
    """Each possible value with the worth of its last digit, the English reading first."""
    digits, amounts = re.sub(r"[^\d.,]", "", match["digits"]), []
    for group, point in (",.", ".,"):
        grouped = rf"[1-9]\d{{0,2}}(?:[{group}]\d\d)*(?:[{group}]\d{{3}})+"
        if re.fullmatch(rf"(?:\d*|{grouped})(?:[{point}]\d+)?", digits):
            plain = digits.replace(group, "").replace(point, ".")
            amounts.append((float(plain), 0.1 ** len(plain.partition(".")[2])))
        if amounts and ("," in digits or match["scale"]):
            break
    if re.fullmatch(r"\d\d?\.\d\d?\.\d{4}", digits):  # a date gives its year, month and day
        amounts = [(float(part), 1) for part in digits.split(".")]
    if len(digits) == 2 and digits.isdigit() and (century := _CENTURY.search(before)):  # 1914–18
        amounts.append((float(century[1] + digits), 1))
    if amounts and _AFTERNOON.match(match.string, match.end()):
        amounts.append((amounts[0][0] + 12, 1))
    if digits.endswith("0") and amounts and _DECADE.match(match.string, match.end()):
        amounts.append((amounts[0][0] + 4.5, 9))
    if re.search(r"(?:^|[\s(])[-−]$", before) and "°" in (match["unit"] or ""):
        amounts = [(-value, step) for value, step in amounts]
    # Anything else is a version or a list, such as 3.11.2, and only has to equal itself.
    return amounts or [(float("0." + re.sub(r"\D", "00", digits)), 0)]


def _from_words(words: str) -> float:
    total = group = 0.0
    for word in re.findall(r"\w+", words.lower().replace(" and ", " ")):
        if word == "hundred":
            group = (group or 1) * 100
        elif word in SCALES:
            total, group = total + (group or 1) * SCALES[word], 0
        else:
            group += _SPELLED[word]
    return total + group


def _step(value: float, step: float, before: str, written: str) -> float:
    """Trailing zeros are significant, except after a word such as "about"."""
    is_year = written.isdigit() and 1000 < value < 2100
    if value < 10 or is_year or not value.is_integer() or not _ROUGHLY.search(before):
        return step
    whole = str(int(value))
    return min(10 ** (len(whole) - len(whole.rstrip("0"))), value / 5)
