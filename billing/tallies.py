"""Counters for the admin dashboard, members' monthly caps and widgets' daily limits."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, date
from typing import TypeVar
from uuid import UUID

from django.db.models import QuerySet, Window
from django.db.models.functions import RowNumber
from django.utils import timezone

from billing.models import Tally, TokenTally
from core.counters import add_up

KEY = ("org_id", "month", "kind", "key")
Row = TypeVar("Row", Tally, TokenTally)


def this_month() -> date:
    return timezone.now().astimezone(UTC).date().replace(day=1)


def add(org_id: UUID, counts: Iterable[tuple[str, str, int]], month: date | None = None) -> None:
    """Adds to each (kind, key, amount)."""
    shared = {"org_id": org_id, "month": month or this_month(), "last_at": timezone.now()}
    rows = [shared | {"kind": kind, "key": key[:400], "count": amount} for kind, key, amount in counts]
    add_up(Tally, rows, key=KEY, sums=["count"])


def rename_agent(org_id: UUID, old: str, new: str) -> None:
    """Moves the counts that are kept by handle."""
    rows = Tally.objects.filter(kind__in=(Tally.AGENT, Tally.WIDGET), key=old)
    for row in list(rows):
        add(org_id, [(row.kind, new, row.count)], row.month)
    rows.delete()


def today(key: str) -> tuple[str, str]:
    return Tally.TODAY, f"{timezone.now().astimezone(UTC).day} {key}"


def count_within_daily_limit(org_id: UUID, key: str, limit: int) -> bool:
    """Increments today's (UTC) counter. False if that exceeds the limit: the caller must then roll back."""
    kind, key = today(key)
    add(org_id, [(kind, key, 1)])
    return Tally.objects.filter(month=this_month(), kind=kind, key=key, count__lte=limit).exists()


def top_counts(kind: str, month: date | None = None, *, limit: int | None = None) -> list[Tally]:
    """The month's counters of one kind, largest first."""
    found = Tally.objects.filter(month=month or this_month(), kind=kind, count__gt=0)
    return list(found.order_by("-count", "key")[:limit])


def top_of_each_kind(rows: QuerySet[Row], by: str, limit: int) -> defaultdict[str, list[Row]]:
    """This month's, largest first, in one query."""
    order = (f"-{by}", "key")
    ranked = rows.filter(month=this_month()).alias(
        place=Window(RowNumber(), partition_by="kind", order_by=order)
    )
    found: defaultdict[str, list[Row]] = defaultdict(list)
    for row in ranked.filter(place__lte=limit).order_by(*order):
        found[row.kind].append(row)
    return found
