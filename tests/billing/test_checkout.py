"""What a browser can do: open Checkout and the portal, and delete the organization."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from billing.models import Plan
from billing.payments import stripe_api, transport
from orgs.models import Organization
from tests.admin_pages import logged, post, words
from tests.billing.buying import PAGE, buy, checkout_url, page, plan_of, refusal
from tests.fakes.proxy import HOST, FakeProxy
from tests.forms import Tab, browser_of
from tests.people import codes


def test_the_page_compares_the_plans(customer):
    private = Plan.objects.create(slug=customer.slug, name="Secret deal")
    text = page(customer)
    private.delete()
    assert "Free Your plan No charge Model tokens a month 200,000 Web searches a month Not included" in text
    assert "Business $99 a month Model tokens a month 100,000,000 Web searches a month 5,000" in text
    assert "Free for the first 14 days. Upgrade to Business" in text
    assert "Upgrade to Enterprise" not in text and "Secret deal" not in text


@pytest.mark.parametrize("unset", ["STRIPE_SECRET_KEY", "STRIPE_WEBHOOK_SECRET"])
def test_without_both_keys_the_page_says_whom_to_ask(customer, stripe, settings, unset):
    setattr(settings, unset, "")
    assert "ask the operator" in page(customer) and "Upgrade to" not in page(customer)
    assert "is not sold here" in refusal(customer)
    assert (stripe.send("{}"), stripe.calls) == (404, [])


def test_each_dead_end_links_an_admin_to_the_plans(customer):
    admin, member, link = customer.admin, customer.add("member"), f'href="{PAGE}"'
    for path, count in (("/admin/", 2), ("/admin/allowance/", 1), ("/admin/web-search/", 1)):
        assert admin.pages().get(path).text.partition('id="content"')[2].count(link) == count, path
    for code, tokens, text in (("plan_lacks_search", None, "@researcher hi"), ("token_limit", 0, "hi")):
        customer.set_plan("free", tokens=tokens)
        reply = admin.ask(text)
        assert codes(reply) == [code] and link in admin.page_of(reply)
        assert link not in member.page_of(member.ask(text))


def test_no_request_from_a_browser_changes_the_plan(customer, stripe):
    stripe.pay(checkout_url(customer))
    back = customer.admin.pages().get(f"{PAGE}?wait=0")
    assert "Waiting for Stripe" in words(back) and back["Refresh"].endswith("?wait=1")
    assert "Refresh" not in customer.admin.pages().get(f"{PAGE}?wait=15")
    assert plan_of(customer) == "free"


@pytest.mark.parametrize("plan", ["free", "enterprise", "", "nothing\0"])
def test_only_a_plan_with_a_price_can_be_bought(customer, stripe, plan):
    assert checkout_url(customer, plan) == PAGE and not stripe.calls


def test_a_plain_member_can_neither_buy_nor_manage(customer, stripe):
    pages = customer.add("member").pages()
    assert [pages.post(PAGE, fields).status_code for fields in ({"plan": "team"}, {})] == [403, 403]
    assert not stripe.calls


def test_a_double_click_opens_one_checkout(customer, stripe):
    form = Tab(browser_of(customer.admin), PAGE).form("plan")
    assert (
        form.send().headers["Location"] == form.send().headers["Location"] == checkout_url(customer, "team")
    )
    assert len(stripe.sessions) == len(logged(customer, "billing.checkout_started")) == 1


@pytest.mark.parametrize("plans", [("team", "team"), ("team", "business")])
def test_two_tabs_at_once_make_one_customer_and_one_payable_checkout(customer, stripe, plans):
    forms = [Tab(browser_of(customer.admin), PAGE).form("plan") for _ in plans]
    stripe.delay = 0.2
    with ThreadPoolExecutor() as pool:
        urls = set(pool.map(lambda form, plan: form.send(plan=plan).headers["Location"], forms, plans))
    assert all(url.startswith(stripe.url) for url in urls)
    assert len(stripe.customers) == 1
    assert len(urls & {session["url"] for session in stripe.sessions.values()}) == 1


def test_a_second_subscription_is_refused_before_and_after_the_webhook(customer, stripe):
    stripe.pay(checkout_url(customer, "team"))
    assert "already subscribed" in refusal(customer)
    stripe.deliver()
    assert "already have a subscription" in refusal(customer)
    assert len(stripe.sessions) == 1 and "Switch to Business" in page(customer)


def test_an_organization_gets_one_trial(customer, stripe):
    stripe.change(buy(stripe, customer), status="canceled")
    stripe.deliver()
    assert "Free for the first" not in page(customer)
    assert stripe.subscriptions[buy(stripe, customer)]["status"] == "active"


def test_a_silent_stripe_holds_a_page_only_briefly(customer, stripe, monkeypatch):
    monkeypatch.setattr(transport, "TIMEOUT_SECONDS", 0.2)
    stripe.delay, started = 30, time.monotonic()
    assert "could not be opened" in refusal(customer)
    assert time.monotonic() - started < 10 and len(stripe.calls) == 1
    stripe.delay = 0
    assert checkout_url(customer).startswith(stripe.url) and len(stripe.customers) == 1


def test_stripe_is_reached_through_the_companys_proxy_and_certificate(stripe, settings, tmp_path):
    proxy = FakeProxy(tmp_path)
    settings.HTTPS_PROXY, settings.STRIPE_BASE_URL = proxy.url, f"https://{HOST}:{stripe.port}"
    with pytest.raises(stripe_api.StripeFailed, match="CERTIFICATE_VERIFY_FAILED"):
        stripe_api.is_flat_recurring_price("price_team")
    settings.SSL_CERT_FILE = proxy.certificate
    assert stripe_api.is_flat_recurring_price("price_team")
    assert proxy.hosts == [HOST, HOST]


def test_starting_does_not_import_stripe():
    code = "import sys, config.asgi, config.urls, billing.tasks; sys.exit('stripe' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def delete(org):
    response = post(org.admin.pages(), "/admin/data/", slug=org.slug)
    return not Organization.objects.filter(id=org.row.id).exists(), words(response)


@pytest.mark.parametrize("is_confirmed", [True, False])
def test_deleting_an_organization_cancels_its_subscription(customer, stripe, is_confirmed):
    subscription = stripe.pay(checkout_url(customer))
    if is_confirmed:
        stripe.deliver()
    is_deleted, _ = delete(customer)
    assert is_deleted and stripe.subscriptions[subscription]["status"] == "canceled"
    stripe.deliver()


def test_deleting_an_organization_closes_its_checkout(customer, stripe):
    checkout_url(customer)
    delete(customer)
    assert [session["status"] for session in stripe.sessions.values()] == ["expired"]


@pytest.mark.parametrize("has_key", [True, False])
def test_nothing_is_deleted_while_stripe_may_go_on_charging(customer, stripe, settings, has_key):
    buy(stripe, customer)
    stripe.is_down = True
    if not has_key:
        settings.STRIPE_SECRET_KEY = ""
    is_deleted, text = delete(customer)
    assert not is_deleted and "nothing was deleted" in text
