"""Phone numbers without a label."""

import re
from collections.abc import Iterator
from functools import cache

from websearch.screening.checksums import END, START
from websearch.screening.text import Detection

# Regions whose national numbers have no leading 0. A number with one is recognized by length alone.
_REGIONS = "US ES IT PT PL CZ GR DK NO RU TR HU BR MX AR CO CL IN CN SG HK"

_GROUPS = r"\d{1,15}+(?:(?:\) ?-?| ?\(| ?[/-] ?|[ .])\d{1,12}+){0,8}"
_EXTENSION = r"(?: ?(?:x|ext\.?) ?\d{1,6})?"
_INTERNATIONAL = re.compile(
    rf"(?<![\d+])\(?(?:\+ ?\(?|{START}00 ?)(?=[1-9])({_GROUPS}){_EXTENSION}", re.I | re.A
)
_NORTH_AMERICAN = re.compile(
    rf"{START}(?:(?:00)?1[ .-]?)?(?:\(\d{{3}}\)[ -]?\d{{3}}[ .-]?"
    rf"|\d{{3}}[.-]\d{{3}}[.-])\d{{4}}{_EXTENSION}{END}",
    re.I | re.A,
)
_NATIONAL = re.compile(rf"{START}(?<![A-Z]-)\(?{_GROUPS}{END}", re.I | re.A)
# Most runs of digits fit some numbering plan, so a bare one counts only with a trunk 0, or as North American.
_WITH_TRUNK_ZERO = re.compile(r"0[1-9]\d{8,9}|01[5-7]\d{9}")
_NOT_A_PHONE = re.compile(
    r"[1-9]\d*\.\d+|0\.\d+|\d\.\d[\d.]*|.*\.\d\..*"  # decimal fractions and versions
    r"|\d{1,3}(?:\.\d{3})+|[1-9]\d{0,2}(?: \d{3})* 000|\d+00 ?[ /-] ?\d+00"  # amounts and ranges
    r"|(?:.*\D)?\d \d\b.*|.* \d\d?\.\d\b.*|[01 ]+|[1-9]0(?: \d0)+"  # lists of small numbers
)


def find_unambiguous(text: str) -> Iterator[Detection]:
    """Numbers in formats that only phone numbers have: international and North American."""
    for match in _INTERNATIONAL.finditer(text):
        numbers = [number for number in _prefixes(match[1]) if 8 <= len(_digits(number)) <= 16]
        valid = next((number for number in numbers if _is_valid("+" + _digits(number))), None)
        # An invalid number after "+" may be a typo, so it counts. After 00 it may be another kind of number.
        if not valid and numbers and "+" in match[0] and not re.fullmatch(r"\d+\.\d{1,8}", numbers[0]):
            valid = numbers[0]
        if valid:
            end = match.end() if valid == match[1] else match.start(1) + len(valid)
            yield Detection(match.start(), end, "phone")
    yield from (Detection(*match.span(), "phone") for match in _NORTH_AMERICAN.finditer(text))


def find_national(text: str) -> Iterator[Detection]:
    position = 0
    while match := _NATIONAL.search(text, position):
        # A short prefix of a list of numbers, as in 4070 4080 4090, is too weak a signal.
        numbers = [each for each in _prefixes(match[0]) if each == match[0] or len(_digits(each)) > 8]
        number = next(filter(_is_national, numbers), None)
        if number:
            yield Detection(match.start(), match.start() + len(number), "phone")
        position = match.start() + len(number) if number else _next_start(match)


def _next_start(match: re.Match[str]) -> int:
    """A phone number may follow another number, such as a postcode, if nine digits are left for it."""
    first, _, rest = match[0].partition(" ")
    return match.start() + len(first) if len(_digits(rest)) > 8 else match.end()


def _prefixes(number: str) -> list[str]:
    """The number, then its prefixes, longest first: a year or a second number may follow a space."""
    ends = [match.end() for match in re.finditer(r"\d(?= |$)", number)]
    return [number[:end] for end in reversed(ends)]


def _is_national(number: str) -> bool:
    digits = _digits(number)
    if not 8 <= len(digits) <= 13 or _NOT_A_PHONE.fullmatch(number):
        return False
    if number.isdigit():
        return bool(_WITH_TRUNK_ZERO.fullmatch(number) or _numbering_plans("US CA").fullmatch(number))
    if re.match(r"0[1-9]", digits):
        return True
    # Eight digits are too often something else, unless they are grouped as a phone number is.
    if len(digits) == 8 and not re.fullmatch(r"[2-9]\d{3}[ -]\d{4}|\d\d( \d\d){3}|\d{3} \d\d \d{3}", number):
        return False
    if re.fullmatch(r"\(\d{2,4}\) ?\d{3,5}[ -]?\d{4}|[2-9]\d\d \d{3}[ -]\d{4}", number):
        return True
    # A country code may have lost its plus sign.
    if len(digits) >= 11 and _is_valid("+" + digits):
        return True
    return bool(_numbering_plans(_REGIONS).fullmatch(digits))


def _digits(number: str) -> str:
    return re.sub(r"\D", "", number.replace("(0)", ""))


def _is_valid(international: str) -> bool:
    import phonenumbers

    try:
        return phonenumbers.is_valid_number(phonenumbers.parse(international))
    except phonenumbers.NumberParseException:
        return False


@cache
def _numbering_plans(regions: str) -> re.Pattern[str]:
    """The regions' numbering plans as one pattern: parsing a number for each would take milliseconds."""
    from phonenumbers import PhoneMetadata

    plans = filter(None, map(PhoneMetadata.metadata_for_region, regions.split()))
    return re.compile(
        "|".join(
            f"(?:{plan.national_prefix or ''})?(?:{numbers.national_number_pattern})"
            for plan in plans
            for numbers in (plan.fixed_line, plan.mobile)
            if numbers
        )
    )
