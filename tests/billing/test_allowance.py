from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
import time_machine

from billing import allowance
from billing.models import Month, Plan, Subscription
from tests.admin_pages import post, search, words
from tests.fakes.brave import error


def cap(admin, searches, member=None):
    whose = {"member": member.member.id} if member else {}
    return post(admin.pages(), "/admin/allowance/", searches=searches, **whose)


def test_the_standard_plans(database):
    plans = Plan.objects.filter(slug__in=["free", "team", "business", "enterprise"])
    assert list(plans.values_list("slug", "has_web_search", "monthly_searches", "max_sites")) == [
        ("free", False, 0, 500),
        ("team", False, 0, 500),
        ("business", True, 5_000, 500),
        ("enterprise", True, 50_000, 500),
    ]


@pytest.mark.parametrize("limited_by", ["allowance", "cap"])
def test_searches_at_the_same_moment_never_overspend(org, admin, brave, limited_by):
    org.set_plan(allowance=5) if limited_by == "allowance" else cap(admin, 5)
    with ThreadPoolExecutor(20) as pool:
        outcomes = list(pool.map(search, [admin] * 20))
    assert outcomes.count("monthly_limit") == 15
    assert len(brave.requests) == org.used == 5


def test_a_failed_search_is_given_back_to_the_organization_and_the_member(admin, brave):
    cap(admin, 1)
    brave.will(error(422, "SUBSCRIPTION_TOKEN_INVALID"))
    assert [search(admin) for _ in range(3)] == ["invalid_key", None, "monthly_limit"]


def test_a_refund_goes_to_the_month_that_was_reserved(org):
    with org.scope(), time_machine.travel(datetime(2020, 1, 31, 23, 59, 59, tzinfo=UTC), tick=False) as clock:
        january = allowance.reserve(Subscription.current(), member_id=None, agent="")
        clock.shift(1)
        allowance.reserve(Subscription.current(), member_id=None, agent="")
        allowance.refund(january, failure="brave timeout ")
        assert {str(month): month.used for month in Month.objects.all()} == {
            "January 2020": 0,
            "February 2020": 1,
        }


def test_the_allowance_is_back_on_the_first_with_no_scheduler(org, admin):
    org.set_plan(allowance=1)
    with time_machine.travel(datetime(2020, 12, 31, 23, 59, tzinfo=UTC)) as clock:
        assert [search(admin), search(admin)] == [None, "monthly_limit"]
        assert admin.ok("GET", "usage/")["resets_at"] == "2021-01-01T00:00:00Z"
        clock.shift(60)
        assert search(admin) is None


def test_a_plan_change_applies_to_the_next_search_and_loses_no_setting(org, admin):
    settings = org.configure(blocked_domains=["b.example"], read_pages=False)
    cap(admin, 3)
    org.set_plan("team")
    assert search(admin) == "plan_lacks_search"
    org.set_plan("enterprise")
    assert search(admin) is None
    assert admin.ok("GET", "web-search/") == settings
    assert admin.ok("GET", "usage/")["your_cap"] == 3


def test_a_pilot_is_a_cap_of_zero_with_exceptions(org, admin, member):
    cap(admin, 0)
    cap(admin, 2, member)
    assert [search(admin), search(member), org.used] == ["monthly_limit", None, 1]
    assert "1 is left of your share" in words(member.pages().get("/account/"))
    assert f"{member.email} 1 of 2 used" in words(admin.pages().get("/admin/allowance/"))


def test_a_removed_exception_gives_way_to_the_common_cap(admin, member):
    cap(admin, 0, member)
    assert search(member) == "monthly_limit"
    cap(admin, "", member)
    assert search(member) is None


def test_a_share_is_never_more_than_the_organization_has_left(org, admin):
    org.set_plan(allowance=2)
    cap(admin, 100)
    assert admin.ok("GET", "usage/")["left_for_you"] == 2


@pytest.mark.parametrize(
    ("typed", "error"), [(-1, "greater than"), ("many", "whole number"), (10**12, "less")]
)
def test_a_bad_cap_is_refused(admin, typed, error):
    assert error in words(cap(admin, typed))
    assert admin.ok("GET", "usage/")["your_cap"] is None


def test_the_page_says_that_months_are_in_utc_and_searches_have_no_price(admin):
    page = words(admin.pages().get("/admin/allowance/"))
    assert "Months are calendar months in UTC" in page
    assert "Searches have no price" in page
