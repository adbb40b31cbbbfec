"""The operator's side of selling: prices, `set_plan` and `doctor`."""

from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from billing.models import Plan
from console.model_checks import CheckFailed
from console.stripe_check import check_stripe
from tests.admin_pages import logged, operator_pages, post, words
from tests.billing.buying import PAGE, buy, page, plan_of, refusal


def set_plan(org, *arguments):
    call_command("set_plan", org.slug, *arguments, stdout=(out := StringIO()))
    return out.getvalue()


def save_form(org, plan, **fields):
    fields |= {"name": "Renamed", "slug": org.slug, "plan": Plan.objects.get(slug=plan).id}
    return post(operator_pages(), f"/admin/orgs/organization/{org.row.id}/change/", **fields)


@pytest.mark.parametrize("plan", ["enterprise", "business", "free"])
def test_the_operators_plan_wins_and_the_admin_can_still_cancel(customer, stripe, plan):
    subscription = buy(stripe, customer)
    assert f"goes on charging for {subscription}" in set_plan(customer, plan)
    assert "Manage billing" in page(customer) and "Switch to" not in page(customer)
    assert customer.admin.pages().post(PAGE).url.startswith(f"{stripe.url}/portal/")
    assert len(logged(customer, "billing.portal_opened")) == 1
    for change in ({"price": "price_team"}, {"status": "past_due"}, {"status": "canceled"}):
        stripe.change(subscription, **change)
        stripe.deliver()
        assert plan_of(customer) == plan


def test_an_organization_created_on_a_paid_plan_is_the_operators(new_org, stripe):
    org = new_org("team")
    assert "The operator has set your plan" in refusal(org) and not stripe.calls
    assert "on the Free plan" in set_plan(org, "--stripe")
    buy(stripe, org)
    assert plan_of(org) == "business"


def test_a_new_name_or_an_own_number_leaves_the_plan_to_stripe(customer, stripe):
    save_form(customer, "free", tokens=5)
    set_plan(customer, "free")
    subscription = buy(stripe, customer)
    save_form(customer, "business")
    set_plan(customer, "business", "--allowance", "9")
    assert "your own monthly numbers" in page(customer)
    assert plan_of(customer) == "business"
    stripe.change(subscription, status="canceled")
    stripe.deliver()
    assert plan_of(customer) == "free"


def test_handing_back_gives_the_plan_that_is_paid_for_now(customer, stripe):
    subscription = buy(stripe, customer)
    assert "goes on charging" in words(save_form(customer, "enterprise"))
    stripe.change(subscription, price="price_team")
    stripe.deliver()
    assert plan_of(customer) == "enterprise"
    save_form(customer, "enterprise", hand_back="on")
    assert plan_of(customer) == "team"
    assert logged(customer, "plan.changed")[-1].after["set by the operator"] is False


@pytest.mark.parametrize("arguments", ["", "team --stripe", "--stripe --tokens 5"])
def test_set_plan_takes_a_plan_or_stripe(customer, arguments):
    with pytest.raises(CommandError, match="Name a plan"):
        set_plan(customer, *arguments.split())


@pytest.mark.parametrize(
    ("slug", "price", "problem"),
    [
        ("free", "price_other", "those who do not pay"),
        ("enterprise", "price_team", "Another plan has that"),
        ("enterprise", "prod_1", "starts with price_"),
    ],
)
def test_a_wrong_price_is_not_saved(stripe, slug, price, problem):
    plan = Plan.objects.get(slug=slug)
    fields = {"name": plan.name, "monthly_searches": 0, "max_sites": 500, "stripe_price_id": price}
    assert problem in words(post(operator_pages(), f"/admin/billing/plan/{plan.id}/change/", **fields))
    assert Plan.objects.get(slug=slug).stripe_price_id == ""


def test_doctor_reads_each_price(stripe):
    assert "Team, Business" in check_stripe()
    for price, problem in (("price_metered", "not metered"), ("price_typo", "No such object")):
        Plan.objects.filter(slug="team").update(stripe_price_id=price)
        with pytest.raises(CheckFailed, match=problem):
            check_stripe()


@pytest.mark.parametrize(("key", "problem"), [("", "until both"), ("sk_test_wrong", "Invalid API Key")])
def test_doctor_names_a_missing_or_wrong_key(stripe, settings, key, problem):
    settings.STRIPE_SECRET_KEY = key
    with pytest.raises(CheckFailed, match=problem):
        check_stripe()


def test_own_numbers_lapse_with_their_plan_and_return_with_it(customer, stripe):
    def budget():
        return customer.admin.ok("GET", "usage/")["token_allowance"]

    set_plan(customer, "free", "--tokens", "500000")
    subscription = buy(stripe, customer)
    assert budget() == 100_000_000

    assert "Stripe can still change this plan" in set_plan(customer, "business", "--tokens", "7000000000")
    stripe.change(subscription, status="paused")
    stripe.deliver()
    assert budget() == 500_000

    stripe.change(subscription, status="active")
    stripe.deliver()
    assert budget() == 7_000_000_000
    assert "Its own budget of 7,000,000,000 is removed" in set_plan(customer, "business")
