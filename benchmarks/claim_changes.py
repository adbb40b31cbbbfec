"""Makes a supported claim false by changing one fact. It shares no code with the check that it tests."""

import calendar
import re
from collections.abc import Callable
from random import Random

MONTHS = list(calendar.month_name)[1:]
_YEAR = r"(?:1[5-9]|20)\d\d\b"


def _replace(claim: str, match: re.Match[str], text: str) -> str:
    return claim[: match.start()] + text + claim[match.end() :]


def _pick(pattern: str, claim: str, passage: str, random: Random) -> re.Match[str] | None:
    """Only a fact that the passage gives is sure to be false once it is changed."""
    matches = [match for match in re.finditer(pattern, claim) if match[0] in passage]
    return random.choice(matches) if matches else None


def change_number(claim: str, passage: str, random: Random) -> str | None:
    if match := _pick(rf"(?<=[ $£€(*])(?!{_YEAR})\d+", claim, passage, random):
        value = int(match[0])
        return _replace(claim, match, str(random.choice([value + 1, value + 7, value * 2 + 1])))
    return None


def change_date(claim: str, passage: str, random: Random) -> str | None:
    if not (match := _pick(rf"\b(?:{_YEAR}|(?:{'|'.join(MONTHS)})\b)", claim, passage, random)):
        return None
    if match[0].isdigit():
        return _replace(claim, match, str(int(match[0]) + random.choice([-10, -3, -1, 1, 2, 5])))
    return _replace(claim, match, random.choice([month for month in MONTHS if month != match[0]]))


CHANGES: dict[str, Callable[[str, str, Random], str | None]] = {
    "number": change_number,
    "date": change_date,
}
