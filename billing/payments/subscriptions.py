"""Keeps an organization's plan in step with its subscriptions at Stripe."""

import logging
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from billing.actions import change_subscription
from billing.models import Plan, StripeCustomer, StripeSubscription, Subscription
from billing.payments import notices, stripe_api
from billing.payments.stripe_api import Event, RetrievedSubscription
from orgs.actions import lock_organization
from orgs.audit import record, record_change
from orgs.models import Member, Organization, User

log = logging.getLogger(__name__)

GRACE = timedelta(days=7)
# An older event that comes again is retrieved again, which does no harm.
REMEMBERED_EVENTS = 50


def follow_event(customer: StripeCustomer, event: Event) -> None:
    """Stores what Stripe says now, whatever the event said, so the order of events does not matter."""
    if event.id in customer.recent_events:
        return
    actor = _as_stripe(customer.org, via="webhook")
    number = _number_retrieval(actor)
    retrieved = stripe_api.retrieve_subscription(event.subscription_id)
    if retrieved.customer_id == customer.stripe_id:
        _apply(actor, event, retrieved, number)


def _as_stripe(org: Organization, *, via: str) -> Member:
    """An actor for the audit log. It is never saved."""
    actor = Member(org=org, user=User(email="Stripe"))
    actor.via = via
    return actor


@transaction.atomic
def _number_retrieval(actor: Member) -> int:
    lock_organization(actor)
    number = StripeCustomer.objects.get().retrievals + 1
    StripeCustomer.objects.update(retrievals=number)
    return number


@transaction.atomic
def _apply(actor: Member, event: Event, retrieved: RetrievedSubscription, number: int) -> None:
    lock_organization(actor)
    stored = StripeSubscription.objects.filter(stripe_id=retrieved.id).first()
    stored = stored or StripeSubscription(org=actor.org, stripe_id=retrieved.id)
    # A retrieval that began later is already stored. Any change since then sends an event of its own.
    if stored.retrieval > number:
        return
    if plan := Plan.objects.filter(stripe_price_id__in=retrieved.price_ids).last():
        recent = [event.id, *StripeCustomer.objects.get().recent_events]
        StripeCustomer.objects.update(recent_events=recent[:REMEMBERED_EVENTS])
    else:
        # The event is not remembered, so that the operator can resend it once a plan has the price.
        log.warning("No plan has the price of %s (%s).", retrieved.id, ", ".join(retrieved.price_ids))

    before, was_overdue = _summary(stored), bool(stored.grace_ends_at)
    # A subscriber keeps their plan when it is given a new price, and can still cancel.
    stored.plan, stored.retrieval = plan or stored.plan, number
    _copy(retrieved, stored)
    stored.save()
    record_change(actor, "billing.subscription_changed", retrieved.id, before=before, after=_summary(stored))
    if was_overdue and not stored.grace_ends_at:
        notices.withdraw()
    _give_paid_plan(actor)
    if stored.grace_ends_at and not was_overdue:
        notices.tell_admins(actor.org, notices.overdue(stored))


def _copy(retrieved: RetrievedSubscription, stored: StripeSubscription) -> None:
    stored.status, stored.started_at = retrieved.status, retrieved.started_at
    stored.period_ends_at, stored.cancels_at = retrieved.period_ends_at, retrieved.cancels_at
    stored.had_trial |= retrieved.had_trial
    if stored.status in StripeSubscription.OVERDUE:
        # Stripe's further attempts do not start it again.
        stored.grace_ends_at = stored.grace_ends_at or timezone.now() + GRACE
    else:
        stored.grace_ends_at, stored.grace_is_over = None, False


def _summary(stored: StripeSubscription) -> dict[str, object]:
    return {
        "plan": stored.plan and stored.plan.slug,
        "status": stored.status,
        "period ends": stored.period_ends_at and stored.period_ends_at.isoformat(),
        "cancels": stored.cancels_at and stored.cancels_at.isoformat(),
        "grace ends": stored.grace_ends_at and stored.grace_ends_at.isoformat(),
    }


def _paid_plan() -> Plan:
    """Of all its subscriptions, so that the end of an old one does not end a newer one."""
    plans = (each.plan for each in StripeSubscription.running() if each.plan and each.gives_plan)
    return next(plans, None) or Plan.objects.get(slug=Plan.FREE)


def _give_paid_plan(actor: Member) -> None:
    subscription, plan = Subscription.current(), _paid_plan()
    if subscription.is_set_by_operator or plan == subscription.plan:
        return
    if plan.slug == Plan.FREE:
        notices.tell_admins(actor.org, notices.downgraded(subscription.plan, plan))
    else:
        notices.withdraw()
    _move(actor, subscription, plan)


def _move(actor: Member, subscription: Subscription, plan: Plan) -> None:
    """Own numbers were agreed for one plan: Free's must not cap Business, nor Business's outlive it."""
    present = [subscription.allowance_override, subscription.token_override]
    earlier = subscription.earlier_overrides | {subscription.plan.slug: present}
    allowance, tokens = earlier.pop(plan.slug, [None, None])
    change_subscription(
        actor,
        subscription,
        plan=plan,
        set_by=Subscription.SetBy.STRIPE,
        allowance_override=allowance,
        token_override=tokens,
        earlier_overrides=earlier,
    )


def out_of_grace() -> QuerySet[StripeSubscription]:
    return StripeSubscription.objects.filter(grace_ends_at__lte=timezone.now(), grace_is_over=False)


@transaction.atomic
def end_grace(org: Organization) -> None:
    actor = _as_stripe(org, via="schedule")
    lock_organization(actor)
    if out_of_grace().update(grace_is_over=True):
        record(actor, "billing.grace_ended", org)
        _give_paid_plan(actor)


@transaction.atomic
def hand_back_to_stripe(*, actor: Member) -> Subscription:
    """Undoes the operator's choice of plan."""
    actor.require_operator()
    lock_organization(actor)
    subscription = Subscription.current()
    _move(actor, subscription, _paid_plan())
    return subscription


def still_paying() -> str:
    """A warning for the operator who has just set the plan, or nothing."""
    running = StripeSubscription.running().first()
    return f"Stripe goes on charging for {running.stripe_id} until it is canceled there." if running else ""
