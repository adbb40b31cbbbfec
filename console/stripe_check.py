"""The Stripe check of `doctor`."""

from django.urls import reverse

from billing.models import Plan
from billing.payments import stripe_api
from console.model_checks import CheckFailed
from orgs.links import site_link


def check_stripe() -> str:
    if not stripe_api.is_set_up():
        raise CheckFailed("nothing is sold until both STRIPE_SECRET_KEY and STRIPE_WEBHOOK_SECRET are set.")
    if not (plans := Plan.objects.exclude(stripe_price_id="")):
        raise CheckFailed("no plan has a Stripe price id. Give each one under Operator → Plans.")
    for plan in plans:
        try:
            is_usable = stripe_api.is_flat_recurring_price(plan.stripe_price_id)
        except stripe_api.StripeFailed as error:
            raise CheckFailed(
                f"the price of {plan} could not be read. Check its id, STRIPE_SECRET_KEY and "
                f"STRIPE_BASE_URL.\n      {error}"
            ) from None
        if not is_usable:
            raise CheckFailed(f"the price of {plan} must be active, recurring and not metered.")
    names = ", ".join(plan.name for plan in plans)
    return f"it has a price for {names}. Its webhook must post to {site_link(reverse('stripe_webhook'))}."
