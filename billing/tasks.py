"""Monthly rollover, usage warnings and the end of grace. The allowance holds even if these never run."""

from typing import Any

from celery import shared_task
from django.db.models import F, OuterRef, Q, Subquery
from django.db.models.functions import Coalesce
from django.template.loader import render_to_string
from django_scopes import scope

from billing import tallies
from billing.allowance import next_reset, warning_level
from billing.models import FreeTokens, Month, Plan, Subscription, Tally, TokenTally
from billing.payments import subscriptions
from billing.tallies import this_month
from billing.tokens import Budget
from orgs.links import site_link
from orgs.mail import mail_admins


@shared_task
def close_months() -> None:
    """Closes past months into history, mails each one's summary once, and opens this month."""
    with scope(org=None):
        past = list(Month.objects.filter(closed=False, start__lt=this_month()).select_related("org"))
        opened = Month.objects.filter(start=this_month()).values("org")
        unopened = Subscription.objects.filter(plan__has_web_search=True).exclude(org__in=opened)
        new_months = [
            Month(org_id=subscription.org_id, start=this_month(), allowance=subscription.allowance)
            for subscription in unopened.select_related("plan")
        ]
        Month.objects.bulk_create(new_months, ignore_conflicts=True)
    FreeTokens.objects.filter(month__lt=this_month()).delete()
    for month in past:
        with scope(org=month.org_id):
            agents = tallies.top_counts(Tally.AGENT, month.start, limit=10)
            _mail_once(month, {"closed": True}, f"Web Search in {month}", "summary", agents=agents)


@shared_task
def end_grace_periods() -> None:
    with scope(org=None):
        orgs = {each.org for each in subscriptions.out_of_grace().select_related("org")}
    for org in orgs:
        with scope(org=org.id):
            subscriptions.end_grace(org)


@shared_task
def warn_admins() -> None:
    with scope(org=None):
        current = Month.objects.filter(start=this_month(), warned_percent__lt=100, used__gt=0)
        nearly_spent = list(current.filter(used__gte=F("allowance") * 0.79).select_related("org"))
    for month in nearly_spent:
        with scope(org=month.org_id):
            month.allowance = Subscription.current().allowance
            if (level := warning_level(month.used, month.allowance)) > month.warned_percent:
                subject = f"{level}% of this month's web searches are used"
                _mail_once(month, {"warned_percent": level}, subject, "warning", resets_at=next_reset())
    _warn_of_tokens()


def _warn_of_tokens() -> None:
    with scope(org=None):
        allowance = Subscription.objects.filter(org=OuterRef("org")).values(
            limit=Coalesce("token_override", "plan__monthly_tokens")
        )
        budgets = TokenTally.objects.filter(month=this_month(), kind=TokenTally.BUDGET, key="")
        is_near = Q(tokens__gte=F("allowance") * 0.79) | Q(warned_percent__gt=0)
        # A Free organization's own count may be a small part of the budget that it shares.
        is_near |= Q(org__in=Subscription.objects.filter(plan__slug=Plan.FREE).values("org"))
        found: list[Any] = list(
            budgets.annotate(allowance=Subquery(allowance)).filter(is_near).select_related("org")
        )
    for budget in found:
        with scope(org=budget.org_id):
            use = Budget.of(Subscription.current()).use()
            budget.tokens, level = use.used, warning_level(use.used, use.allowance)
            if level > budget.warned_percent:
                subject = f"{level}% of this month's model tokens are used"
                _mail_once(
                    budget, {"warned_percent": level}, subject, "token_warning", resets_at=next_reset()
                )
            elif level < budget.warned_percent:  # The budget was raised.
                TokenTally.objects.filter(id=budget.id).update(warned_percent=level)


def _mail_once(
    month: Month | TokenTally, flag: dict[str, Any], subject: str, template: str, **context: Any
) -> None:
    """Only the worker whose UPDATE sets `flag` sends. A failed send resets it, so the next run retries."""
    before = {name: getattr(month, name) for name in flag}
    row = type(month).objects.filter(id=month.id)
    if row.filter(**before).update(**flag):
        context = {"month": month, "link": site_link("/admin/"), **context}
        body = render_to_string(f"billing/{template}.txt", context)
        if not mail_admins(f"{month.org}: {subject}", body):
            row.filter(**flag).update(**before)
