"""The monthly allowance: reserved before a search, and given back if the search fails."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from billing.models import Month, Search, Subscription


class Spent(Exception):
    pass


@dataclass(frozen=True, slots=True)
class Usage:
    used: int
    allowance: int
    resets_at: datetime


def this_month() -> date:
    return timezone.now().astimezone(UTC).date().replace(day=1)


def next_reset() -> datetime:
    return datetime.combine((this_month() + timedelta(days=31)).replace(day=1), time(), UTC)


def usage() -> Usage:
    used = Month.objects.filter(start=this_month()).values_list("used", flat=True).first()
    return Usage(used or 0, Subscription.current().allowance, next_reset())


@transaction.atomic
def reserve(subscription: Subscription, *, member_id: UUID | None, agent: str) -> Search:
    """Takes one search from this month, or raises Spent."""
    org_id, start = subscription.org_id, this_month()
    # The check and the count are one statement, so searches at the same moment cannot overspend.
    with_room = Month.objects.filter(start=start, used__lt=subscription.allowance)
    if not with_room.update(used=F("used") + 1):
        Month.objects.get_or_create(org_id=org_id, start=start)
        if not with_room.update(used=F("used") + 1):
            raise Spent(
                "Your organization has used all of this month's web searches. "
                f"They start again on {next_reset():%B} 1 (UTC)."
            )
    return Search.objects.create(org_id=org_id, month=start, member_id=member_id, agent=agent)


@transaction.atomic
def refund(search: Search, *, failure: str, hint: str) -> None:
    """Gives the search back to the month that it was taken from."""
    if Search.objects.filter(id=search.id, failure="").update(failure=failure, hint=hint):
        Month.objects.filter(start=search.month).update(used=F("used") - 1)
