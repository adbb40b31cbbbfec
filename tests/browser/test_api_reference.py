"""The API reference, which Swagger UI draws from the schema."""

from playwright.sync_api import expect

from tests.browser.conftest import PHONE
from tests.people import http


def test_it_shows_every_operation_and_asks_no_other_host(server, new_page):
    paths = http.get(f"{server}/api/v1/schema/").json()["paths"]
    summaries = [operation["summary"] for methods in paths.values() for operation in methods.values()]
    page, requested = new_page(), []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(f"{server}/api/v1/docs/")

    shown = page.locator(".opblock-summary-description")
    expect(shown).to_have_count(len(summaries))
    assert sorted(shown.all_inner_texts()) == sorted(summaries)
    assert all(url.startswith(f"{server}/") for url in requested)


def test_an_open_operation_fits_a_phone(server, new_page):
    page = new_page(viewport=PHONE)
    page.goto(f"{server}/api/v1/docs/#/Conversations/send_message")

    expect(page.get_by_text("Who answers if nobody is mentioned.")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_trying_an_operation_uses_the_token_and_never_the_session(member, page_of):
    page = page_of(member)
    page.goto(f"{member.server}/api/v1/docs/#/Agents/list_agents")
    status = page.locator(".live-responses-table .response .response-col_status")
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(status).to_have_text("401")

    page.get_by_role("button", name="Authorize", exact=True).click()
    page.locator(".auth-container input").fill(member.token)
    page.get_by_label("Apply credentials").click()
    page.locator(".auth-container").get_by_role("button", name="Close").click()
    page.get_by_role("button", name="Execute").click()
    expect(status).to_have_text("200")
