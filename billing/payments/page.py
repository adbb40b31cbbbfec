"""The admin's Plans & Billing page."""

from urllib.parse import urlsplit

from csp.constants import SELF
from csp.decorators import csp_replace
from django.conf import settings
from django.core.exceptions import ValidationError
from django.db.models import Q
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect

from billing.apps import STANDARD_PLANS
from billing.models import Plan, StripeCustomer, StripeSubscription, Subscription
from billing.payments import checkout, stripe_api
from orgs import notifications
from orgs.admin_site import site
from orgs.auth import MemberRequest
from orgs.links import site_address

# After Checkout the page reloads this often, two seconds apart, while it waits for the webhook.
RELOADS = 15


def plans(request: MemberRequest) -> HttpResponseBase:
    if request.method == "POST":
        return redirect(_stripe_url(request))
    # A browser checks a form's redirect against this too, and Stripe's pages can be on the operator's domain.
    destinations = [SELF, "https:", f"{urlsplit(settings.STRIPE_BASE_URL).scheme}:"]
    return csp_replace({"form-action": list(dict.fromkeys(destinations))})(lambda _: _show(request))(request)


def _stripe_url(request: MemberRequest) -> str:
    here = site_address(request) + request.path
    try:
        if "plan" not in request.POST:
            return checkout.open_portal(actor=request.member, back_url=here)
        if not (
            plan := next((each for each in Plan.objects.all() if each.slug == request.POST["plan"]), None)
        ):
            raise ValidationError("There is no such plan.")
        return checkout.start_checkout(
            actor=request.member, plan=plan, paid_url=f"{here}?wait=0", back_url=here
        )
    except stripe_api.StripeFailed:
        raise ValidationError("Stripe's page could not be opened. Try again, or ask the operator.") from None


def _show(request: MemberRequest) -> HttpResponse:
    subscription, bought = Subscription.current(), StripeSubscription.running().first()
    is_selling = stripe_api.is_set_up()
    # A plan that the operator made for one customer, with no price, is not shown to the others.
    is_public = Q(slug__in=STANDARD_PLANS) | ~Q(stripe_price_id="") | ~Q(shown_price="")
    waited = request.GET.get("wait", "")
    is_waiting = bool(waited) and not bought
    notifications.mark_read(request.member, request.path)
    response = site.render(
        request,
        "billing/plans.html",
        "Plans & Billing",
        subscription=subscription,
        bought=bought,
        plans=Plan.objects.filter(is_public | Q(id=subscription.plan_id)),
        is_selling=is_selling,
        can_buy=checkout.can_buy(subscription),
        has_portal=is_selling and StripeCustomer.objects.exists(),
        has_had_trial=checkout.has_had_trial(),
        is_waiting=is_waiting,
        has_just_bought=bool(waited and bought and bought.plan == subscription.plan),
    )
    if is_waiting and waited in map(str, range(RELOADS)):
        response["Refresh"] = f"2; url={request.path}?wait={int(waited) + 1}"
    return response
