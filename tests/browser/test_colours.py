"""Colours that carry a meaning."""

from playwright.sync_api import expect

from tests.billing.test_mails import spend
from tests.browser.conftest import PHONE
from tests.people import PASSWORD


def test_f6_qr_code_has_a_white_ground_in_dark_mode(member, page_of):
    page = page_of(member, color_scheme="dark", viewport=PHONE)
    page.goto(f"{member.server}/accounts/2fa/totp/activate/")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Confirm").click()

    expect(page.locator("img[src^='data:']")).to_have_css("background-color", "rgb(255, 255, 255)")


def test_f5_meter_changes_colour_as_the_allowance_runs_out(org, admin, page_of):
    org.set_plan(allowance=5)
    page, colours = page_of(admin), set()
    for searches in (4, 1):
        spend(org, searches)
        page.goto(f"{admin.server}/admin/")
        # The other bars have the usual colour.
        colours |= set(
            page.locator("progress").evaluate_all("all => all.map(e => getComputedStyle(e).color)")
        )

    assert len(colours) == 3
