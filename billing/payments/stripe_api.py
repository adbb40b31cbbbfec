"""Every call to Stripe. Its objects stop here. Never call one inside a transaction."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from django.conf import settings

from orgs.models import Organization

if TYPE_CHECKING:
    from stripe import StripeClient, checkout

log = logging.getLogger(__name__)

OTHER_FOLLOWED_EVENTS = ("checkout.session.completed", "invoice.paid", "invoice.payment_failed")


class StripeFailed(Exception):
    """Its message is for the operator."""


class NotSigned(Exception):
    pass


@dataclass(frozen=True, slots=True)
class Event:
    """Only says where to look: what an event says of a subscription may be out of date."""

    id: str
    customer_id: str
    subscription_id: str


@dataclass(frozen=True, slots=True)
class Checkout:
    id: str
    # open, complete or expired. Only an open one has a URL, and only a complete one a subscription.
    status: str
    url: str
    subscription_id: str


@dataclass(frozen=True, slots=True)
class RetrievedSubscription:
    id: str
    customer_id: str
    price_ids: list[str]
    status: str
    started_at: datetime
    period_ends_at: datetime
    cancels_at: datetime | None
    had_trial: bool


def is_set_up() -> bool:
    """Without the webhook's secret, a customer would pay and get nothing."""
    return bool(settings.STRIPE_SECRET_KEY and settings.STRIPE_WEBHOOK_SECRET)


@contextmanager
def _client() -> Iterator["StripeClient"]:
    if not settings.STRIPE_SECRET_KEY:
        raise StripeFailed("STRIPE_SECRET_KEY is not set.")
    # Imported at first use, as it would add a quarter of a second to every start.
    from stripe import StripeError

    from billing.payments.transport import new_client

    try:
        yield new_client()
    except StripeError as error:
        problem = str(error).replace(settings.STRIPE_SECRET_KEY, "…")
        log.warning("A call to Stripe failed. %s", problem)
        raise StripeFailed(problem) from None


def read_event(body: bytes, signature: str) -> Event | None:
    """None if it is not about a subscription. Raises NotSigned, also for one signed too long ago."""
    from stripe import SignatureVerificationError

    if not signature.isascii():  # The library would raise a TypeError.
        raise NotSigned
    with _client() as client:
        try:
            event = client.construct_event(body, signature, settings.STRIPE_WEBHOOK_SECRET)
        except (SignatureVerificationError, ValueError):
            raise NotSigned from None
    about: dict[str, Any] = event.to_dict()["data"]["object"]
    if event.type.startswith("customer.subscription."):
        subscription_id = about["id"]
    elif event.type in OTHER_FOLLOWED_EVENTS:
        # An invoice names its subscription under `parent`, and a Checkout session at the top.
        details = (about.get("parent") or {}).get("subscription_details") or about
        subscription_id = details.get("subscription")
    else:
        return None
    customer_id = about.get("customer")
    return Event(event.id, customer_id, subscription_id) if customer_id and subscription_id else None


def create_customer(org: Organization) -> str:
    """Two calls for one organization make one customer. Checkout asks for the e-mail address."""
    with _client() as client:
        return client.v1.customers.create(
            {"description": org.slug, "metadata": {"organization": str(org.id)}},
            {"idempotency_key": f"customer-{org.id}-{org.slug}"},
        ).id


def create_checkout(
    org: Organization, customer_id: str, *, price_id: str, trial_days: int, paid_url: str, back_url: str
) -> Checkout:
    subscription: Any = {"metadata": {"organization": str(org.id)}}
    if trial_days:
        subscription["trial_period_days"] = trial_days
    with _client() as client:
        session = client.v1.checkout.sessions.create(
            {
                "mode": "subscription",
                "customer": customer_id,
                "client_reference_id": str(org.id),
                "line_items": [{"price": price_id, "quantity": 1}],
                "subscription_data": subscription,
                "success_url": paid_url,
                "cancel_url": back_url,
            }
        )
    return _checkout(session)


def retrieve_checkout(checkout_id: str) -> Checkout:
    with _client() as client:
        return _checkout(client.v1.checkout.sessions.retrieve(checkout_id))


def expire_checkout(checkout_id: str) -> None:
    """Fails if it is no longer open."""
    with _client() as client:
        client.v1.checkout.sessions.expire(checkout_id)


def _checkout(session: "checkout.Session") -> Checkout:
    return Checkout(session.id, session.status or "", session.url or "", str(session.subscription or ""))


def create_portal_url(customer_id: str, *, back_url: str) -> str:
    with _client() as client:
        return client.v1.billing_portal.sessions.create({"customer": customer_id, "return_url": back_url}).url


def retrieve_subscription(subscription_id: str) -> RetrievedSubscription:
    with _client() as client:
        found = client.v1.subscriptions.retrieve(subscription_id)
    items = found["items"].data
    period_end = min(item.current_period_end for item in items)
    cancel_at = found.cancel_at or (period_end if found.cancel_at_period_end else None)
    return RetrievedSubscription(
        id=found.id,
        customer_id=str(found.customer),
        price_ids=[item.price.id for item in items],
        status=found.status,
        started_at=datetime.fromtimestamp(found.created, UTC),
        period_ends_at=datetime.fromtimestamp(period_end, UTC),
        cancels_at=datetime.fromtimestamp(cancel_at, UTC) if cancel_at else None,
        had_trial=found.trial_end is not None,
    )


def cancel_subscription(subscription_id: str) -> None:
    with _client() as client:
        client.v1.subscriptions.cancel(subscription_id)


def is_flat_recurring_price(price_id: str) -> bool:
    """Whether it is active, recurs, and does not depend on use."""
    with _client() as client:
        price = client.v1.prices.retrieve(price_id)
    return bool(price.active and price.recurring and price.recurring.usage_type == "licensed")
