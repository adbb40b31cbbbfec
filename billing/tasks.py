"""The monthly reset and the warnings. The allowance is right whether or not they run."""

from typing import Any

from celery import shared_task
from django.db.models import F
from django.template.loader import render_to_string
from django_scopes import scope

from billing import tallies
from billing.allowance import next_reset, warning_level
from billing.models import Month, Subscription, Tally
from billing.tallies import this_month
from orgs.accounts import site_link
from orgs.mail import mail_admins


@shared_task
def close_months() -> None:
    """Closes past months into history, mails each one's summary once, and opens this month."""
    with scope(org=None):
        past = list(Month.objects.filter(closed=False, start__lt=this_month()).select_related("org"))
        opened = Month.objects.filter(start=this_month()).values("org")
        waiting = Subscription.objects.filter(plan__has_web_search=True).exclude(org__in=opened)
        Month.objects.bulk_create(
            [
                Month(org_id=s.org_id, start=this_month(), allowance=s.allowance)
                for s in waiting.select_related("plan")
            ],
            ignore_conflicts=True,
        )
    for month in past:
        with scope(org=month.org_id):
            agents = tallies.top_counts(Tally.AGENT, month.start, most=10)
            _mail_once(month, {"closed": True}, f"Web Search in {month}", "summary", agents=agents)


@shared_task
def warn_admins() -> None:
    with scope(org=None):
        current = Month.objects.filter(start=this_month(), warned_percent__lt=100, used__gt=0)
        nearly_spent = list(current.filter(used__gte=F("allowance") * 0.79).select_related("org"))
    for month in nearly_spent:
        with scope(org=month.org_id):
            month.allowance = Subscription.current().allowance
            if (level := warning_level(month)) > month.warned_percent:
                subject = f"{level}% of this month's web searches are used"
                _mail_once(month, {"warned_percent": level}, subject, "warning", resets_at=next_reset())


def _mail_once(month: Month, mark: dict[str, Any], subject: str, template: str, **context: Any) -> None:
    """Whoever sets the mark sends the mail. If that fails the mark is taken back, for the next run."""
    before = {name: getattr(month, name) for name in mark}
    row = Month.objects.filter(id=month.id)
    if row.filter(**before).update(**mark):
        body = render_to_string(
            f"billing/{template}.txt", {"month": month, "link": site_link("/admin/"), **context}
        )
        if not mail_admins(f"{month.org}: {subject}", body):
            row.filter(**mark).update(**before)
