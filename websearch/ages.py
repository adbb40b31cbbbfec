"""Providers date a page by its age, such as "2 days ago", which is true only on the day of the search."""

import re
from datetime import date, timedelta

_AGE = re.compile(r"(\d{1,3}|an?) (second|minute|hour|day|week|month|year)s? ago", re.I)
_DAYS = {"hour": 1 / 24, "day": 1, "week": 7, "month": 30.44, "year": 365.25}


def age_as_date(age: str, searched_on: date) -> str:
    """No more exact than the age was. Anything else is returned as it is."""
    match = _AGE.fullmatch({"today": "0 days ago", "yesterday": "1 day ago"}.get(age.lower(), age))
    if not match:
        return age
    count, unit = int(match[1]) if match[1].isdecimal() else 1, match[2].lower()
    day = searched_on - timedelta(days=int(count * _DAYS.get(unit, 0)))
    exact = f"{day:%B} {day.day}, {day.year}"
    return {"week": f"About {exact}", "month": f"About {day:%B %Y}", "year": f"About {day.year}"}.get(
        unit, exact
    )
