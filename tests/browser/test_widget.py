import json
import shutil

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import LOOPBACK_ONLY, PHONE
from tests.fakes.model import search
from tests.visitors import FROM_THE_WEB, Published


@pytest.fixture
def widget(agent, site):
    """On two pages of a shop at localhost, which to a browser is another site than 127.0.0.1."""
    published = Published(agent, f"http://localhost:{site.port}")
    head = '<!doctype html><html lang="en"><title>Shop</title>'
    body = '<main><h1>Shop</h1><a href="/cart">Cart</a></main>'
    for path in ("/", "/cart"):
        site.serve(path, f'{head}{body}<script src="{published.url}loader.js" async></script>')
    return published


@pytest.fixture(scope="module")
def strict_profile(browser, tmp_path_factory):
    """Chromium with its "Block third-party cookies" setting on."""
    profile = tmp_path_factory.mktemp("profile")
    (profile / "Default").mkdir()
    (profile / "Default/Preferences").write_text(json.dumps({"profile": {"cookie_controls_mode": 1}}))
    with browser.browser_type.launch_persistent_context(
        profile, executable_path=shutil.which("chromium"), args=[LOOPBACK_ONLY], viewport=PHONE
    ) as context:
        context.set_default_timeout(10_000)
        yield context


@pytest.fixture
def phone(strict_profile):
    problems = []
    with strict_profile.new_page() as page:
        page.on("pageerror", lambda error: problems.append(error.message))
        yield page
    assert not problems


def open_chat(page, widget):
    page.goto(widget.origin)
    page.get_by_role("button").click()
    expect(page.locator("iframe")).to_be_visible()
    return page.frame_locator("iframe")


def ask(chat, text="What is tea?"):
    chat.locator("textarea").fill(text)
    chat.locator("textarea").press("Enter")
    expect(chat.locator(".bubble").last).to_have_text(text)


def test_strict_profile_denies_the_frame_its_storage(widget, phone):
    chat = open_chat(phone, widget)
    denied = "() => { try { return !localStorage; } catch { return true; } }"

    assert chat.locator("html").evaluate(denied)


@pytest.mark.parametrize("language", FROM_THE_WEB)
def test_it_answers_on_a_phone_without_cookies_and_survives_a_new_page(widget, phone, language):
    widget.style(language=language, contact_url="help@shop.example")
    chat = open_chat(phone, widget)
    ask(chat)
    expect(chat.locator(".links")).to_contain_text(FROM_THE_WEB[language])

    phone.goto(f"{widget.origin}/cart")

    expect(chat.locator(".prose")).to_have_text("Tea is a drink.")
    expect(chat.locator(".links a")).to_have_attribute("target", "_blank")
    assert phone.locator("iframe").bounding_box() == {"x": 0, "y": 0, **PHONE}
    assert chat.locator("html").evaluate("e => e.scrollWidth <= e.clientWidth")
    assert phone.context.cookies() == []


def test_running_reply_and_draft_survive_a_new_page(widget, new_page, model, gate):
    model.will(search(), ["Tea is old [1]. It ", gate, "is hot."])
    page = new_page()
    chat = open_chat(page, widget)
    ask(chat)
    expect(chat.locator(".prose")).to_have_text("Tea is old. It")
    chat.locator("textarea").fill("And coff")
    page.wait_for_function("Object.values(sessionStorage).join().includes('And coff')")

    page.get_by_role("link", name="Cart").click()

    expect(chat.locator(".prose")).to_have_text("Tea is old. It")
    gate.set()
    expect(chat.locator(".links")).to_contain_text("From the web")
    expect(chat.locator("textarea")).to_have_value("And coff")


def test_page_brought_back_by_the_back_button_catches_up(widget, new_page):
    page = new_page()
    chat = open_chat(page, widget)
    visitor = widget.visitor()
    visitor.ask("Asked on the next page")
    later = json.dumps({"open": True, "kept": {"chat": visitor.headers["X-Chat"]}})
    page.evaluate("state => sessionStorage.setItem(sessionStorage.key(0), state)", later)

    # Playwright turns the back/forward cache off, so this is what the browser would send.
    page.evaluate("dispatchEvent(new PageTransitionEvent('pageshow', {persisted: true}))")

    expect(chat.locator(".bubble")).to_have_text("Asked on the next page")


def test_unlisted_origin_gets_neither_the_button_nor_the_frame(widget, phone, site):
    with phone.expect_console_message(lambda line: "not one of the sites" in line.text):
        phone.goto(site.url)
    expect(phone.get_by_role("button")).to_have_count(0)

    with phone.expect_console_message(lambda line: "frame-ancestors" in line.text):
        phone.goto(site.serve("/framed", f'<iframe src="{widget.url}"></iframe>'))
    expect(phone.frame_locator("iframe").locator("textarea")).to_have_count(0)


def test_frame_that_does_not_load_never_covers_the_page(widget, phone):
    phone.goto(widget.origin)
    expect(phone.get_by_role("button")).to_be_visible()
    widget.publish(published="")

    with phone.expect_console_message(lambda line: "frame-ancestors" in line.text):
        phone.get_by_role("button").click()

    expect(phone.locator("iframe")).to_be_hidden()
    widget.publish()
    phone.get_by_role("button").click()
    expect(phone.frame_locator("iframe").locator("textarea")).to_be_focused()


def test_visitor_at_the_limit_keeps_the_draft_and_can_reach_a_person(widget, phone):
    widget.style(contact_url="help@shop.example")
    widget.publish(visitor_messages=0)
    chat = open_chat(phone, widget)
    chat.locator("textarea").fill("Hello")
    chat.get_by_label("Send").click()

    expect(chat.get_by_role("alert")).to_have_text("I can't take any more messages today.")
    expect(chat.locator("textarea")).to_have_value("Hello")
    expect(chat.get_by_role("link", name="Contact a person")).to_be_visible()


def test_temporary_chat_is_left_out_of_the_transcripts_and_the_next_is_not(widget, phone):
    chat = open_chat(phone, widget)
    chat.get_by_label("Temporary chat").check()
    ask(chat, "Off the record")
    chat.get_by_label("New chat").click()
    chat.get_by_label("Temporary chat").uncheck()
    ask(chat, "For the record")

    listed = widget.agent.page("conversations/")
    assert ("Off the record" in listed, "For the record" in listed) == (False, True)


@pytest.mark.parametrize(
    ("decision", "shown"), [("release", "Tea cures all."), ("discard", "Sorry, I couldn't answer that.")]
)
def test_f2_decision_on_a_held_reply_shows_without_a_page_load(widget, phone, model, decision, shown):
    widget.hold_next_reply(model)
    chat = open_chat(phone, widget)
    ask(chat)
    reply = chat.locator(".reply")
    expect(reply).to_contain_text("a person has to look at it first")

    widget.agent.author.ok("POST", f"replies/{reply.get_attribute('data-reply')}/{decision}/")

    expect(reply).to_contain_text(shown)
    expect(chat.get_by_role("status")).to_contain_text(shown)


def test_f2_unpublishing_ends_the_running_reply_and_says_that_the_chat_is_closed(widget, phone, model, gate):
    widget.style(language="de")
    model.will(["Tea is ", gate, "a drink."])
    chat = open_chat(phone, widget)
    ask(chat)
    expect(chat.locator(".prose")).to_have_text("Tea is")

    widget.publish(published="")

    expect(chat.get_by_role("alert")).to_have_text("Dieser Chat ist geschlossen.")
    expect(chat.locator("#stop")).to_be_hidden()


@pytest.mark.parametrize("how", ["archived", "deleted"])
def test_f2_message_to_a_withdrawn_agent_is_told_that_the_chat_is_closed(widget, phone, how):
    chat = open_chat(phone, widget)
    chat.locator("textarea").fill("Hello")
    widget.agent.submit("archive/") if how == "archived" else widget.agent.author.ok(
        "DELETE", "agents/support/"
    )

    chat.get_by_label("Send").click()

    expect(chat.get_by_role("alert")).to_have_text("This chat is closed.")
    expect(chat.locator("textarea")).to_have_value("Hello")


def test_f2_button_of_an_unpublished_widget_says_why_nothing_opens(widget, phone):
    phone.goto(widget.origin)
    expect(phone.get_by_role("button")).to_be_visible()
    widget.publish(published="")

    phone.get_by_role("button").click()

    expect(phone.get_by_role("alert")).to_have_text("This chat is not available.")


def test_f2_streaming_text_hides_only_real_markers(widget, phone, model, gate):
    model.will(
        search(), [r"Tea is old [1]. See \[42\], \[1\], `a[1]`, rows[0] and [2024]. It ", gate, "is hot."]
    )
    chat = open_chat(phone, widget)
    ask(chat)

    expect(chat.locator(".prose").last).to_have_text(
        "Tea is old. See [42], [1], a[1], rows[0] and [2024]. It"
    )


def test_f2_draft_of_a_temporary_chat_stays_out_of_the_next(widget, phone):
    chat = open_chat(phone, widget)
    chat.get_by_label("Temporary chat").check()
    ask(chat, "Off the record")
    chat.locator("textarea").fill("A secret")

    chat.get_by_label("New chat").click()

    expect(chat.locator("textarea")).to_have_value("")
    phone.wait_for_function("!Object.values(sessionStorage).join().includes('A secret')")


def test_preview_follows_the_typing(agent, page_of):
    page = page_of(agent.author)
    page.goto(f"{agent.org.server}{agent.url}appearance/")
    page.get_by_label("Language").select_option("it")
    page.get_by_label("Colour").fill("#aa0000")
    page.get_by_label("Greeting").fill("Benvenuti")
    page.get_by_label("Show sources under replies").check()

    preview = page.frame_locator("#preview")
    expect(preview.locator(".links")).to_contain_text(["Dal web", "Fonti"])
    expect(preview.locator(".greeting")).to_have_text("Benvenuti")
    expect(preview.locator("body > header")).to_have_css("background-color", "rgb(170, 0, 0)")
