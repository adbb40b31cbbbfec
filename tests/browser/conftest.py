import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.people import PASSWORD

DESKTOP = {"width": 1280, "height": 800}
PHONE = {"width": 360, "height": 740}
LOOPBACK_ONLY = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"

expect.set_options(timeout=10_000)


def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.parent.name == "browser":
            item.add_marker("browser")


@pytest.fixture(scope="session")
def browser():
    # Playwright keeps an event loop on this thread, which Django takes for async code.
    os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=[LOOPBACK_ONLY])


@pytest.fixture
def new_page(browser):
    """Opens pages, each in a browser profile of its own. A script error or a CSP violation fails the test."""
    contexts, problems = [], []

    def open_page(**options):
        contexts.append(browser.new_context(**{"viewport": DESKTOP, **options}))
        contexts[-1].set_default_timeout(10_000)
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: problems.append(error.message))
        page.on("console", lambda line: "Content Security Policy" in line.text and problems.append(line.text))
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not problems


def sign_in(page, server, email, password=PASSWORD):
    page.goto(server)
    page.get_by_label("Email").fill(email)
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Sign in").click()
    page.wait_for_url(f"{server}/")
    return page


@pytest.fixture
def page_of(new_page):
    """Signed in by cookie: this many sign-ins from one address would be throttled."""

    def open_home(person, **options):
        page, session = new_page(**options), person.pages().cookies["sessionid"].value
        page.context.add_cookies([{"name": "sessionid", "value": session, "url": person.server}])
        page.goto(person.server)
        return page

    return open_home


def say(page, text):
    page.get_by_label("Message", exact=True).fill(text)
    page.get_by_role("button", name="Send").click()
