import re

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import PHONE, say, sign_in
from tests.fakes.brave import page as result
from tests.fakes.model import THINKING, refusal, search


def box(page):
    return page.get_by_label("Message", exact=True)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def finished(page):
    return page.locator('.exchange > .reply[data-status="done"]')


def test_demo_from_sign_in_to_opening_a_source(installation, new_page):
    demo, page, outside = installation.start("demo"), new_page(), []

    def stand_in(route):
        outside.append(route.request.url)
        route.fulfill(body='<link rel="icon" href="data:,">A source', content_type="text/html")

    page.context.route(lambda url: not url.startswith(demo.url), stand_in)
    sign_in(page, demo.url, demo.printed("E-mail"), demo.printed("Password"))
    expect(page.locator(".modes")).to_contain_text("Offline index")
    expect(button(page, "What is a task queue?")).to_be_visible()

    say(page, "@researcher what is a task queue?")
    expect(finished(page)).to_contain_text("No model is set", timeout=30_000)
    finished(page).locator(".sources summary").click()
    card = finished(page).locator(".sources a").first
    address = card.get_attribute("href")
    assert finished(page).locator("a.cite").first.get_attribute("href").startswith(f"{address}#:~:text=")
    assert outside == []

    with page.context.expect_page() as opened:
        card.click()
    expect(opened.value.locator("body")).to_have_text("A source")
    assert opened.value.url == address and finished(page).locator(".site").first.inner_text() in address


def test_mention_is_completed_and_the_composer_shows_who_answers(member, page_of):
    page = page_of(member)
    expect(page.locator("#composer select")).to_have_value("researcher")

    box(page).press_sequentially("@as")
    expect(page.locator("#mentions li")).to_have_text([re.compile("@assistant")])
    box(page).press("Enter")

    expect(box(page)).to_have_value("@assistant ")
    expect(page.locator("#answering")).to_have_text("@assistant")


def test_assistants_reply_offers_the_researcher(member, page_of):
    page = page_of(member)
    say(page, "@assistant what is tea?")

    button(page, "Ask @researcher").click()

    expect(finished(page).nth(1).locator(".sources")).to_contain_text("a.example")


def test_refused_message_stays_in_the_box(member, page_of):
    page, text = page_of(member), "a" * 50_001
    say(page, " ")
    expect(page.locator("#composer-error")).to_have_text("Write a message first.")

    with page.expect_response("**/messages/") as answered:
        say(page, text)

    assert answered.value.status == 400
    expect(page.locator("#composer-error")).to_contain_text("50,000")
    assert box(page).input_value() == text
    page.reload()
    expect(box(page)).to_have_value(text)


def test_sent_message_leaves_the_box(member, page_of):
    page = page_of(member)

    for count in (1, 2):
        say(page, "What is tea?")
        expect(finished(page)).to_have_count(count)
        expect(box(page)).to_have_value("")


def test_f19_reload_picks_up_the_stream(member, page_of, model, brave, gate):
    model.will(search(), ["One. ", gate, "Two. ", "Three [1]."])
    page = page_of(member)
    say(page, "What is tea?")
    expect(page.locator(".prose")).to_have_text("One.")

    page.reload()
    expect(page.locator(".prose")).to_have_text("One.")
    expect(page.locator(".steps")).to_contain_text("Searched the web")
    gate.set()

    expect(finished(page).locator(".prose")).to_have_text("One. Two. Three 1.")
    expect(page.locator(".working, [aria-busy]")).to_have_count(0)
    assert len(brave.requests) == 1


def test_stop_then_retry(member, page_of, model, gate):
    model.will(["One. ", gate])
    page = page_of(member)
    say(page, "What is tea?")
    expect(page.locator(".prose")).to_have_text("One.")

    button(page, "Stop").click()
    expect(page.locator('.reply[data-status="stopped"]')).to_contain_text("One.")
    button(page, "Retry").click()

    expect(finished(page)).to_contain_text("Tea is a drink")
    expect(button(page, "Stop")).to_be_hidden()


def test_copy_includes_the_sources(member, page_of):
    page = page_of(member, permissions=["clipboard-read", "clipboard-write"])
    say(page, "What is tea?")

    button(page, "Copy with sources").click()

    expect(page.locator("#toast")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()").endswith(
        "https://a.example/tea\n\n1 claim. Only figures were checked."
    )


def test_conversation_is_searched_for_renamed_and_deleted(member, page_of):
    for text in ("Oolong", "Rice"):
        member.ask(text)
    page = page_of(member)
    listed = page.locator(".conversations a:visible")

    page.get_by_label("Search conversations").fill("oolong")
    expect(listed.locator(".name")).to_have_text(["Oolong"])
    expect(listed).to_have_count(1)
    listed.click()
    page.wait_for_url("**/c/*/#m-*")

    page.get_by_label("Conversation options").click()
    button(page, "Rename").click()
    page.get_by_label("Title", exact=True).fill("Tea notes")
    page.keyboard.press("Enter")
    expect(listed).to_have_text(["Rice", "Tea notes"])
    page.wait_for_load_state()

    page.get_by_label("Conversation options").click()
    button(page, "Delete").click()
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(listed).to_have_text(["Rice"])


def test_phone_never_scrolls_sideways(member, page_of, model, brave):
    long = "w" * 150
    brave.will([result(f"{long[:60]}.example/{long}", long)])
    model.will(search(), f"{long} [1]\n\n```\n{long}\n```\n\n{'| cell ' * 20}|\n{'|---' * 20}|\n")
    page = page_of(member, viewport=PHONE)

    say(page, long)
    expect(finished(page).locator("table")).to_be_visible()

    for part in ("html", "#scroller"):
        assert page.locator(part).evaluate("part => part.scrollWidth <= part.clientWidth"), part
    button(page, "Menu").click()
    expect(page.get_by_label("Search conversations")).to_be_in_viewport()


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_colours_follow_the_system(member, page_of, scheme):
    page = page_of(member, color_scheme=scheme)

    colour = page.locator("body").evaluate("body => getComputedStyle(body).color")

    assert (int(re.search(r"\d+", colour)[0]) > 128) == (scheme == "dark")


def test_a_second_tab_shows_what_the_first_sends(member, page_of):
    conversation = member.conversation()
    member.ask("@researcher first", conversation)
    page = page_of(member)
    page.goto(f"{member.server}/c/{conversation}/")

    member.ask("@researcher from elsewhere", conversation)

    expect(page.get_by_text("from elsewhere")).to_be_visible()


def test_the_draft_stays_when_the_server_is_too_busy(member, page_of, settings):
    settings.MAX_RUNNING_REPLIES = 0
    page = page_of(member)

    say(page, "what is tea?")

    expect(page.get_by_text("Citewell is very busy")).to_be_visible()
    expect(page.get_by_label("Message", exact=True)).to_have_value("what is tea?")


def test_page_says_why_there_is_no_text_yet(member, page_of, model, gate):
    model.will(
        ["Let me look.", search()], refusal(429, "Slow down.", {"Retry-After": "2"}), [THINKING, gate, "Tea."]
    )
    page = page_of(member)

    say(page, "@researcher what is tea?")

    expect(page.get_by_text("Waiting for the model")).to_be_visible()
    expect(page.get_by_text("The model is thinking")).to_be_visible()
    gate.set()
    expect(finished(page)).to_contain_text("Tea.")
