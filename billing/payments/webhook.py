"""Receives Stripe's events. Stripe sends one again, for three days, unless it gets a 200."""

import logging

from django.http import Http404, HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST
from django_scopes import scope

from billing.models import StripeCustomer
from billing.payments import stripe_api
from billing.payments.subscriptions import follow_event
from core.deferred import DeferredResponse
from core.fair_pool import FairPool
from core.threads import on_thread

log = logging.getLogger(__name__)

# Events come in bursts, and each waits for Stripe, so they stay off the page threads.
_RETRIEVALS = FairPool("stripe", threads=2, share=2)


@csrf_exempt
@require_POST
def receive(request: HttpRequest) -> HttpResponse:
    if not stripe_api.is_set_up():
        raise Http404
    if request.content_type != "application/json":
        return HttpResponse(status=415)
    try:
        event = stripe_api.read_event(request.body, request.headers.get("Stripe-Signature", ""))
    except stripe_api.NotSigned:
        log.warning("A webhook was refused. If Stripe sent it, check STRIPE_WEBHOOK_SECRET and the clock.")
        return HttpResponse("The signature is wrong or too old.", status=400, content_type="text/plain")
    if not event:
        return HttpResponse()
    with scope(org=None):
        customer = StripeCustomer.objects.filter(stripe_id=event.customer_id).select_related("org").first()
    if not customer:
        return HttpResponse()  # The Stripe account may sell other things too.
    return DeferredResponse(lambda: on_thread(_RETRIEVALS, customer.org_id, _follow, customer, event))


def _follow(customer: StripeCustomer, event: stripe_api.Event) -> HttpResponse:
    try:
        with scope(org=customer.org_id):
            follow_event(customer, event)
    except stripe_api.StripeFailed:
        return HttpResponse(status=502)
    return HttpResponse()
