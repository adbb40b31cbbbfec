"""What Stripe's events do to a plan."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from billing.models import Plan, StripeCustomer, StripeSubscription
from billing.tasks import end_grace_periods
from orgs.models import AuditEvent, Notification
from tests.admin_pages import logged, search
from tests.billing.buying import buy, checkout_url, page, plan_of
from tests.fakes.stripe import signature
from tests.people import eventually


def days_later(days):
    with time_machine.travel(timezone.now() + timedelta(days)):
        end_grace_periods()


def inbox(org):
    with org.scope():
        return list(Notification.objects.values_list("member__role", "text"))


def rows(org):
    with org.scope():
        return [list(model.objects.values()) for model in (StripeCustomer, StripeSubscription, AuditEvent)]


def test_trial_pay_search_fail_a_payment_and_cancel(customer, stripe):
    assert search(customer.admin) == "plan_lacks_search"
    subscription = buy(stripe, customer)
    assert "You are on the Business plan Your trial ends on" in page(customer)

    stripe.charge(subscription, succeeds=True)
    stripe.deliver()
    assert "renews on" in page(customer)
    customer.configure(enabled=True)
    calls = len(stripe.calls)
    assert search(customer.admin) is None and len(stripe.calls) == calls

    stripe.charge(subscription, succeeds=False)
    stripe.deliver()
    assert "A payment failed" in page(customer) and search(customer.admin) is None

    stripe.change(subscription, status="canceled")
    stripe.deliver()
    assert search(customer.admin) == "plan_lacks_search" and "A payment failed" not in page(customer)
    changes = [(each.actor, each.via, each.after["plan"]) for each in logged(customer, "plan.changed")]
    assert changes == [("Stripe", "webhook", "business"), ("Stripe", "webhook", "free")]
    statuses = [each.after["status"] for each in logged(customer, "billing.subscription_changed")]
    assert statuses == ["trialing", "active", "past_due", "canceled"]


def test_a_forged_webhook_changes_nothing(customer, stripe):
    stripe.pay(checkout_url(customer))
    body, before = stripe.events[0], rows(customer)
    wrong = (signature(body, "whsec_other"), signature(f"{body} "), signature(body, age=301))
    for signed in (*wrong, "", "t=x", "t=1,v1=é".encode()):
        assert stripe.send(body, signed) == 400, signed
    assert stripe.send(b"\xff", signature("")) == 400
    assert rows(customer) == before and plan_of(customer) == "free"


def test_a_replayed_webhook_changes_nothing(customer, stripe):
    subscription = stripe.pay(checkout_url(customer))
    events = stripe.deliver()
    stripe.change(subscription, status="canceled")
    events += stripe.deliver()
    before = rows(customer)
    assert {stripe.send(body) for body in events} == {200}
    assert rows(customer) == before and plan_of(customer) == "free"


def test_events_out_of_order_leave_what_stripe_says_now(customer, stripe):
    stripe.change(stripe.pay(checkout_url(customer)), price="price_team")
    stripe.events.reverse()
    stripe.deliver()
    assert [each.after["plan"] for each in logged(customer, "plan.changed")] == ["team"]


def test_a_slow_retrieval_is_not_applied_over_a_later_one(customer, stripe, gate):
    subscription = buy(stripe, customer)
    stripe.charge(subscription, succeeds=True)
    stripe.hold_next = gate
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(stripe.deliver)
        eventually(lambda: not stripe.hold_next)
        stripe.change(subscription, status="canceled")
        stripe.deliver()
        gate.set()
        slow.result()
    assert plan_of(customer) == "free"


def test_a_burst_of_events_changes_the_plan_once(customer, stripe):
    stripe.pay(checkout_url(customer))
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(stripe.send, stripe.take_events() * 4)) == {200}
    assert len(logged(customer, "plan.changed")) == len(logged(customer, "billing.subscription_changed")) == 1


def test_an_old_subscriptions_late_cancellation_does_not_end_a_newer_one(customer, stripe):
    old = stripe.change(buy(stripe, customer, "team"), status="canceled")
    [late] = stripe.take_events()
    stripe.subscribe(old["customer"], "price_business")
    stripe.deliver()
    assert stripe.send(late) == 200 and plan_of(customer) == "business"


def test_an_event_is_sent_again_if_stripe_could_not_be_asked(customer, stripe):
    stripe.pay(checkout_url(customer))
    stripe.is_down = True
    assert stripe.send(stripe.events[0]) == 502 and plan_of(customer) == "free"
    stripe.is_down = False
    assert stripe.send(stripe.events[0]) == 200 and plan_of(customer) == "business"


def test_an_unknown_customer_or_kind_of_event_changes_nothing(customer, stripe):
    checkout_url(customer)
    [ours] = stripe.customers
    theirs = stripe.subscribe("cus_other", "price_business")
    stripe.emit("invoice.paid", {"customer": ours, "parent": None})
    stripe.emit("customer.updated", {"id": ours})
    stripe.emit("checkout.session.completed", {"customer": ours, "subscription": theirs})
    stripe.deliver()
    assert plan_of(customer) == "free" and not logged(customer, "billing.subscription_changed")


def test_an_unknown_price_changes_no_plan_until_a_plan_has_it(customer, stripe):
    checkout_url(customer)
    stripe.subscribe(*stripe.customers, "price_new")
    [event] = stripe.deliver()
    assert plan_of(customer) == "free" and "No plan here has its price" in page(customer)
    Plan.objects.filter(slug="enterprise").update(stripe_price_id="price_new")
    assert stripe.send(event) == 200 and plan_of(customer) == "enterprise"


def test_a_subscriber_on_an_earlier_price_keeps_the_plan_until_it_ends(customer, stripe):
    subscription = buy(stripe, customer)
    Plan.objects.filter(slug="business").update(stripe_price_id="price_dearer")
    stripe.change(subscription, status="active", cancel_at_period_end=True)
    stripe.deliver()
    assert plan_of(customer) == "business" and "is canceled, and ends on" in page(customer)
    stripe.change(subscription, status="canceled")
    stripe.deliver()
    assert plan_of(customer) == "free"


@pytest.mark.parametrize("status", ["incomplete", "incomplete_expired", "paused"])
def test_a_subscription_that_is_not_paid_for_gives_no_plan(customer, stripe, status):
    stripe.change(stripe.pay(checkout_url(customer)), status=status)
    stripe.deliver()
    assert plan_of(customer) == "free"


def test_a_failed_payment_is_told_to_each_admin_once(customer, stripe, settings, mailoutbox):
    settings.HAS_MAIL = True
    admins, _ = [customer.admin, customer.add("admin")], customer.add("member")
    subscription = buy(stripe, customer)
    for _ in range(2):
        stripe.charge(subscription, succeeds=False)
        stripe.deliver()
    eventually(lambda: len(mailoutbox) >= 2)
    assert sorted(mail.to for mail in mailoutbox) == sorted([each.email] for each in admins)
    assert [role for role, text in inbox(customer) if "to keep the Business plan" in text] == ["admin"] * 2
    for path in ("/admin/", "/admin/orgs/member/"):
        assert "A payment failed" in page(customer, path)

    stripe.charge(subscription, succeeds=True)
    stripe.deliver()
    days_later(8)
    assert plan_of(customer) == "business" and not inbox(customer) and "failed" not in page(customer)


def test_grace_ends_by_itself_and_a_payment_brings_the_plan_back(customer, stripe):
    subscription = buy(stripe, customer)
    stripe.charge(subscription, succeeds=False)
    stripe.deliver()
    days_later(6)
    assert plan_of(customer) == "business"
    days_later(8)
    days_later(9)
    assert plan_of(customer) == "free" and len(logged(customer, "billing.grace_ended")) == 1
    assert "The Business plan has ended" in inbox(customer)[0][1]

    stripe.change(subscription, status="unpaid")
    stripe.deliver()
    assert plan_of(customer) == "free" and "Pay it to get the Business plan back" in page(customer)
    stripe.charge(subscription, succeeds=True)
    stripe.deliver()
    assert plan_of(customer) == "business"


def test_a_downgrade_loses_no_setting_even_above_the_new_limits(customer, stripe):
    admin, sites = customer.admin, ["a.example", "b.example", "c.example"]
    subscription = buy(stripe, customer)
    customer.configure(enabled=True, blocked_domains=sites)
    admin.ok("POST", "agents/", handle="scout", name="Scout", skills=["web_search"])
    before = [admin.ok("GET", path) for path in ("web-search/", "agents/")]

    Plan.objects.filter(slug="free").update(max_sites=1)
    try:
        stripe.change(subscription, status="canceled")
        stripe.deliver()
        assert customer.configure(blocked_domains=sites)["blocked_domains"] == sites
    finally:
        Plan.objects.filter(slug="free").update(max_sites=500)
    assert plan_of(customer) == "free"

    buy(stripe, customer)
    assert [admin.ok("GET", path) for path in ("web-search/", "agents/")] == before
    assert search(admin) is None
