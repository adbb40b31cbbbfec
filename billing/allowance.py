"""The monthly search quota: a search is reserved first, and refunded if it fails or is never sent."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from billing import tallies
from billing.models import Month, Subscription, Tally
from billing.tallies import this_month


class AllowanceSpent(Exception):
    pass


@dataclass(frozen=True, slots=True)
class Usage:
    used: int
    allowance: int
    resets_at: datetime
    used_by_you: int
    your_cap: int | None

    @property
    def left_for_you(self) -> int:
        left = self.allowance - self.used
        return max(left if self.your_cap is None else min(left, self.your_cap - self.used_by_you), 0)


@dataclass(frozen=True, slots=True)
class DailyLimit:
    """A daily search limit for callers who are not members: the visitors of one widget."""

    name: str
    searches: int


@dataclass(frozen=True, slots=True)
class Reservation:
    org_id: UUID
    month: date
    tally_keys: tuple[tuple[str, str], ...]


def next_reset() -> datetime:
    return datetime.combine((this_month() + timedelta(days=31)).replace(day=1), time(), UTC)


def usage(member_id: UUID | None = None) -> Usage:
    subscription, month = Subscription.current(), this_month()
    used = Month.objects.filter(start=month).values_list("used", flat=True).first() or 0
    own = _used_by(member_id, month) if member_id else 0
    return Usage(used, subscription.allowance, next_reset(), own, subscription.cap_of(member_id))


def _used_by(member_id: UUID | None, month: date) -> int:
    own = Tally.objects.filter(month=month, kind=Tally.MEMBER, key=str(member_id))
    return own.values_list("count", flat=True).first() or 0


@transaction.atomic
def reserve(
    subscription: Subscription, *, member_id: UUID | None, agent: str, daily_limit: DailyLimit | None = None
) -> Reservation:
    """Takes one search from this month, or raises AllowanceSpent."""
    today = timezone.now().astimezone(UTC).date()
    org_id, month, allowance = subscription.org_id, today.replace(day=1), subscription.allowance
    # One UPDATE both checks and increments, so concurrent searches cannot overspend.
    under_limit = Month.objects.filter(start=month, used__lt=allowance)
    if not under_limit.update(used=F("used") + 1, allowance=allowance):
        Month.objects.get_or_create(org_id=org_id, start=month)
        if not under_limit.update(used=F("used") + 1, allowance=allowance):
            raise AllowanceSpent(
                f"Your organization has used all of this month's web searches. {reset_notice()}"
            )

    # That UPDATE locked the month's row, so the checks below are free of races too.
    cap = subscription.cap_of(member_id)
    if cap == 0:
        raise AllowanceSpent("Your monthly share of web searches is 0. An org admin can raise it.")
    if cap and _used_by(member_id, month) >= cap:
        raise AllowanceSpent(
            f"You have used your share of this month's web searches ({cap:,}). {reset_notice()}"
        )

    keys = ((Tally.DAY, str(today.day)), (Tally.AGENT, agent), (Tally.MEMBER, str(member_id or "")))
    tallies.add(org_id, [(*key, 1) for key in keys], month)
    if daily_limit is None:
        return Reservation(org_id, month, keys)
    if not tallies.count_within_daily_limit(org_id, f"searches {daily_limit.name}", daily_limit.searches):
        raise AllowanceSpent("This widget has made all of today's web searches (UTC).")
    return Reservation(org_id, month, (*keys, tallies.today(f"searches {daily_limit.name}")))


def sync_month_allowance(subscription: Subscription) -> None:
    """Copies a changed allowance to this month's row, and re-arms any warning that no longer applies."""
    for month in Month.objects.filter(start=this_month()).select_for_update():
        month.allowance = subscription.allowance
        month.warned_percent = min(month.warned_percent, warning_level(month.used, month.allowance))
        month.save(update_fields=["allowance", "warned_percent"])


def warning_level(used: int, allowance: int | None) -> int:
    """The highest of 80 and 100 per cent that has been reached, or 0."""
    for level in (100, 80):
        if allowance and used * 100 >= allowance * level:
            return level
    return 0


def reset_notice() -> str:
    return f"They start again on {next_reset():%B} 1 (UTC)."


@transaction.atomic
def refund(reservation: Reservation, *, failure: str = "") -> None:
    """Gives the search back to the month that it was taken from, and counts the failure, if any."""
    Month.objects.filter(start=reservation.month).update(used=F("used") - 1)
    counts = [(*key, -1) for key in reservation.tally_keys]
    if failure:
        counts.append((Tally.FAILURE, failure, 1))
    tallies.add(reservation.org_id, counts, reservation.month)
