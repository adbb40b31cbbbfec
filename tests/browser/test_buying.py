from playwright.sync_api import expect

from tests.admin_pages import new_email
from tests.browser.conftest import PHONE
from tests.people import PASSWORD


def test_a_new_customer_signs_up_and_buys_web_search(new_page, server, stripe, settings, model, brave):
    settings.OPEN_SIGNUP = True
    page = new_page()
    page.goto(f"{server}/accounts/signup/")
    page.get_by_label("Email").fill(new_email())
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign up").click()
    page.goto(f"{server}/account/new-organization/")
    page.get_by_label("Your organization's name").fill("Acme")
    page.keyboard.press("Enter")

    page.get_by_role("link", name="See plans with Web Search").click()
    page.get_by_role("button", name="Upgrade to Business").click()
    page.get_by_role("button", name="Subscribe").click()
    expect(page.get_by_text("Waiting for Stripe")).to_be_visible()
    stripe.deliver()
    expect(page.get_by_role("heading", name="You are on the Business plan")).to_be_visible()
    expect(page.get_by_role("link", name="Set up Web Search")).to_be_visible()

    page.set_viewport_size(PHONE)
    page.goto(f"{server}/admin/plans/")
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    page.get_by_role("button", name="Manage billing").click()
    expect(page.get_by_role("heading", name="Customer portal")).to_be_visible()
