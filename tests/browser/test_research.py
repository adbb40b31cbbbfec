"""Reports, tables and watches, as a person uses them."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import DESKTOP, PHONE, say
from tests.browser.test_accessibility import serious
from tests.fakes.model import refusal, search
from tests.research.conftest import script  # noqa: F401
from tests.research.helpers import cell, fact, fill, in_turn, table
from tests.research.test_watches import CHANGED, Watched


@pytest.fixture
def play(script):  # noqa: F811
    return script


def plan(page, kind, question="What do they cost?"):
    page.get_by_role("radio", name=kind).check()
    say(page, question)
    expect(page.get_by_role("button", name="Start")).to_be_visible()


def paste(field, text):
    field.evaluate(
        """(field, text) => {
            const clipboardData = new DataTransfer();
            clipboardData.setData("text/plain", text);
            const options = { clipboardData, bubbles: true, cancelable: true };
            field.dispatchEvent(new ClipboardEvent("paste", options));
        }""",
        text,
    )


def test_a_report_is_planned_edited_followed_and_asked_about(page_of, member, play):
    page, play.waiting = page_of(member), {"Corvanta"}
    plan(page, "Report")
    page.get_by_role("button", name="Remove this step").last.click()
    page.get_by_label("Step", exact=True).press("Enter")
    page.keyboard.type("Corvanta")
    expect(page.locator(".plan:not([data-unsaved]) output")).to_have_text("20")
    page.reload()
    expect(page.get_by_label("Step", exact=True).last).to_have_value("Corvanta")
    assert play.searched == [] and not serious(page)

    page.get_by_role("button", name="Start").click()
    expect(page.locator(".study .spent")).to_contain_text("1 of 2 steps")
    page.get_by_role("button", name="Corvanta", exact=True).click()
    expect(page.get_by_role("dialog")).to_contain_text("Searched the web")
    play.open.set()
    expect(page.get_by_role("dialog").locator(".prose")).to_contain_text(fact("Corvanta"))
    page.keyboard.press("Escape")

    expect(page.locator("#thread .reply .prose")).to_contain_text(fact("Acme"))
    expect(page.locator(".study")).to_have_attribute("data-state", "done")
    assert not serious(page)
    play.steps["Which is cheaper?"] = "Acme is."
    say(page, "Which is cheaper?")
    expect(page.locator("#thread .reply").last).to_contain_text("Acme is.")


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE])
def test_rows_fill_in_and_a_cell_opens_its_quotation(page_of, member, play, viewport):
    page, play.waiting = page_of(member, viewport=viewport), {"Bolt"}
    plan(page, "Table")
    page.get_by_role("button", name="Start").click()
    page.get_by_role("button", name=re.compile(r"\$40")).click()
    expect(page.locator("#passage q")).to_contain_text(fact("Acme"))

    play.open.set()
    expect(page.locator(".study .buttons")).to_contain_text("2 found")
    assert page.evaluate("scroller.scrollWidth <= scroller.clientWidth") and not serious(page)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download as Excel").click()
    assert download.value.suggested_filename.endswith(".xlsx")


@pytest.mark.parametrize(
    ("copied", "rows", "columns"),
    [
        ("Acme\r\n\r\nBolt\r\n", "Acme\nBolt", "Price"),
        ("Acme\tacme.example\nBolt", "Acme, acme.example\nBolt", "Price"),
        ("Acme\tBolt", "Acme\nBolt", "Price"),
        (
            '"Acme\nLtd"\tacme.example\nBolt\tbolt.example',
            "Acme Ltd, acme.example\nBolt, bolt.example",
            "Price",
        ),
        (
            "Vendors 2027\t\t\n\t\t\nVendor\tSeats\tTown\nAcme\t\t\nBolt\t\t\n",
            "Acme\nBolt",
            "Price\nSeats\nTown",
        ),
    ],
)
def test_rows_are_pasted_from_a_spreadsheet(page_of, member, play, copied, rows, columns):
    page = page_of(member)
    plan(page, "Table")
    page.get_by_label("Rows").fill("")
    paste(page.get_by_label("Rows"), copied)
    expect(page.get_by_label("Rows")).to_have_value(rows)
    expect(page.get_by_label("Columns")).to_have_value(columns)


def test_too_many_rows_are_refused_and_stay_in_the_form(page_of, member, play):
    page, rows = page_of(member), "\n".join(f"Firm {n}" for n in range(51))
    plan(page, "Table")
    page.get_by_label("Rows").fill(rows)
    page.get_by_role("button", name="Start").click()
    expect(page.locator(".plan .field-error")).to_contain_text("A table can have 50 rows. This one has 51.")
    expect(page.get_by_label("Rows")).to_have_value(rows)


def test_a_row_is_stopped_resumed_and_run_again(page_of, member, play):
    play.waiting, play.steps["Acme"] = {"Bolt"}, lambda body: refusal(400, "No.")
    study = table(member, "Acme", "Bolt").do("start")
    page = page_of(member)
    page.goto(f"{member.server}/{study.path}")
    expect(page.locator(".step-name").first).to_have_attribute("data-status", "failed")
    page.get_by_role("button", name="Stop").click()
    play.open.set()
    page.get_by_role("button", name="Resume").click()
    expect(page.locator(".study .buttons")).to_contain_text("1 found, 0 doubtful")

    play.steps["Acme"] = in_turn(search("Acme"), fill(cell("Price", "$41", fact("Acme"))), "Done.")
    page.get_by_role("button", name="Run again: Acme").click()
    expect(page.locator("td.doubtful")).to_contain_text("$41")


def test_choosing_a_report_chooses_an_agent_that_can_search(page_of, member):
    page = page_of(member)
    page.get_by_label("Answers:").select_option("assistant")
    page.get_by_role("radio", name="Report").check()
    expect(page.get_by_label("Answers:")).to_have_value("researcher")
    page.get_by_label("Answers:").select_option("assistant")
    expect(page.get_by_role("radio", name="Ask")).to_be_checked()


def test_a_reply_is_watched_in_the_persons_zone_and_shows_what_changed(page_of, member, play, site):
    watched = Watched(member, play, site)
    member.ok("DELETE", watched.path)
    page = page_of(member, timezone_id="Asia/Tokyo")
    page.locator("#conversations a").first.click()
    page.get_by_role("link", name="Watch this").click()
    page.get_by_label("Every day").check()
    assert not serious(page)
    page.get_by_role("button", name="Watch", exact=True).click()
    expect(page.locator("#watch")).to_contain_text("every day at 09:00 (Asia/Tokyo)")

    watched.publish("$45")
    play.comparison = [0.3, CHANGED]
    page.get_by_role("button", name="Run now").click()
    expect(page.locator(".run ins")).to_have_text("Acme costs $45 a month.")
    assert not serious(page)
