"""Counters for the admin dashboard, members' monthly caps and widgets' daily limits."""

from collections.abc import Iterable
from datetime import UTC, date
from uuid import UUID, uuid4

from django.db import connection
from django.utils import timezone

from billing.models import Tally

_COLUMNS = ("id", "created_at", "last_at", "org_id", "month", "kind", "key", "count")


def this_month() -> date:
    return timezone.now().astimezone(UTC).date().replace(day=1)


def add(org_id: UUID, counts: Iterable[tuple[str, str, int]], month: date | None = None) -> None:
    """Adds to each (kind, key, amount) in one statement. The ORM's upsert can only replace a value."""
    now, month = timezone.now(), month or this_month()
    # Sorted, so that concurrent calls lock rows in the same order and cannot deadlock.
    rows = [
        (uuid4(), now, now, org_id, month, kind, key[:400], amount) for kind, key, amount in sorted(counts)
    ]
    if not rows:
        return
    fields = [field for name in _COLUMNS for field in Tally._meta.fields if field.column == name]
    values = [
        field.get_db_prep_save(value, connection)
        for row in rows
        for field, value in zip(fields, row, strict=True)
    ]
    placeholders = ", ".join([f"({', '.join(['%s'] * len(_COLUMNS))})"] * len(rows))
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO billing_tally ({', '.join(_COLUMNS)}) VALUES {placeholders} "
            "ON CONFLICT (org_id, month, kind, key) "
            "DO UPDATE SET count = billing_tally.count + excluded.count, last_at = excluded.last_at",
            values,
        )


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
