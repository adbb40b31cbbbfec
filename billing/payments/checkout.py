"""What an org admin asks of Stripe. None of it changes a plan."""

from django.core.exceptions import ValidationError
from django.db import transaction

from billing.models import Plan, StripeCustomer, StripeSubscription, Subscription
from billing.payments import stripe_api
from billing.payments.stripe_api import Checkout, StripeFailed
from orgs.actions import lock_organization
from orgs.audit import record
from orgs.models import Member


def is_for_sale(plan: Plan) -> bool:
    return stripe_api.is_set_up() and bool(plan.stripe_price_id)


def can_buy(subscription: Subscription) -> bool:
    return stripe_api.is_set_up() and not subscription.is_set_by_operator


def has_had_trial() -> bool:
    return StripeSubscription.objects.filter(had_trial=True).exists()


def start_checkout(*, actor: Member, plan: Plan, paid_url: str, back_url: str) -> str:
    """Returns Checkout's address. An organization has one open at a time, so it cannot pay twice."""
    actor.require_admin()
    if not is_for_sale(plan):
        raise ValidationError(f"The {plan} plan is not sold here. Ask the operator.")
    if Subscription.current().is_set_by_operator:
        raise ValidationError("The operator has set your plan. Ask them to change it.")
    customer = StripeCustomer.objects.first() or _add_customer(actor)
    earlier = _last_checkout(customer)
    _require_no_subscription(earlier)

    trial_days = 0 if has_had_trial() else plan.trial_days or 0
    terms = f"{plan.stripe_price_id} {trial_days}"
    if earlier and earlier.status == "open":
        if customer.checkout_terms == terms:
            return earlier.url
        stripe_api.expire_checkout(earlier.id)
    checkout = stripe_api.create_checkout(
        actor.org,
        customer.stripe_id,
        price_id=plan.stripe_price_id,
        trial_days=trial_days,
        paid_url=paid_url,
        back_url=back_url,
    )
    with transaction.atomic():
        unchanged = StripeCustomer.objects.filter(checkout_id=customer.checkout_id)
        if unchanged.update(checkout_id=checkout.id, checkout_terms=terms):
            record(actor, "billing.checkout_started", plan, after={"trial days": trial_days})
            return checkout.url
    # Another tab was first. Nobody gets this session's address, so it cannot be paid.
    return start_checkout(actor=actor, plan=plan, paid_url=paid_url, back_url=back_url)


def _add_customer(actor: Member) -> StripeCustomer:
    stripe_id = stripe_api.create_customer(actor.org)
    with transaction.atomic():
        lock_organization(actor)
        customer, is_new = StripeCustomer.objects.get_or_create(
            org=actor.org, defaults={"stripe_id": stripe_id}
        )
        if is_new:
            record(actor, "billing.customer_added", stripe_id)
    return customer


def _last_checkout(customer: StripeCustomer) -> Checkout | None:
    return stripe_api.retrieve_checkout(customer.checkout_id) if customer.checkout_id else None


def _require_no_subscription(earlier: Checkout | None) -> None:
    bought = earlier and earlier.subscription_id
    if bought and not StripeSubscription.objects.filter(stripe_id=bought).exists():
        raise ValidationError("You have already subscribed. The plan changes once Stripe has confirmed it.")
    if StripeSubscription.running().exists():
        raise ValidationError("You already have a subscription. Change it under Manage billing.")


def open_portal(*, actor: Member, back_url: str) -> str:
    """Returns the portal's address. It opens on a plan that the operator set too, so that they can cancel."""
    actor.require_admin()
    if not (customer := StripeCustomer.objects.first()):
        raise ValidationError("Nothing has been bought yet.")
    url = stripe_api.create_portal_url(customer.stripe_id, back_url=back_url)
    record(actor, "billing.portal_opened", actor.org)
    return url


def cancel_subscriptions(*, actor: Member) -> None:
    """Before an organization is deleted. Raises ValidationError unless Stripe can charge it nothing more."""
    actor.require_admin()
    if not (customer := StripeCustomer.objects.first()):
        return
    ids = set(StripeSubscription.running().values_list("stripe_id", flat=True))
    try:
        if stripe_api.is_set_up() and (checkout := _last_checkout(customer)):
            if checkout.status == "open":
                stripe_api.expire_checkout(checkout.id)
            elif checkout.subscription_id:
                ids.add(checkout.subscription_id)  # Its webhook may not have come yet.
        for subscription_id in ids:
            if stripe_api.retrieve_subscription(subscription_id).status not in StripeSubscription.ENDED:
                stripe_api.cancel_subscription(subscription_id)
                record(actor, "billing.subscription_canceled", subscription_id)
    except StripeFailed:
        raise ValidationError(
            "Stripe did not confirm that your subscription has ended, so nothing was deleted. "
            "Try again, or ask the operator."
        ) from None
