"""Streaming, sources, editing, and the keyboard on a desktop and a phone."""

import threading

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import DESKTOP, PHONE, say
from tests.browser.test_accessibility import serious
from tests.fakes.brave import page as result
from tests.fakes.model import confirm_all, search

TOUCH = {"viewport": PHONE, "is_mobile": True, "has_touch": True}
PARAGRAPH = (
    "Tea is **a drink** made from leaves [cite:1], and people have liked it for a very long time. " * 3
)
TABLE = "| Kind | Price |\n|---|---|\n| Green | $4 [cite:2] |"
ANSWER = f"## Tea\n\n{PARAGRAPH}\n\n{TABLE}\n\n- One\n- Two\n\n```python\nbrew(1)\n```\n\n$$x^2$$\n\n"


def paced(text, size=25):
    return [part for at in range(0, len(text), size) for part in (text[at : at + size], 0.02)]


def box(page):
    return page.get_by_label("Message", exact=True)


def done(page):
    return page.locator('.reply[data-status="done"]')


def test_the_open_block_is_formatted_and_its_marker_opens_the_source(page_of, member, model, gate):
    second = threading.Event()
    model.will(
        search(),
        ["Tea [cite:1] is **very ho", second, "t**.\n\n| Kind | Price |\n|---|---|\n| Gre", gate, "en | 4 |"],
    )
    page = page_of(member)
    say(page, "Tea?")
    expect(page.locator(".prose strong")).to_have_text("very ho")
    marker = page.locator(".prose .cite")
    expect(marker).to_have_attribute("href", "https://a.example/tea")
    marker.hover()

    second.set()
    expect(page.locator(".prose td").first).to_have_text("Gre")
    expect(page.locator("#passage")).to_contain_text("Title of a.example/tea")


@pytest.mark.parametrize("device", [{"viewport": DESKTOP}, TOUCH])
def test_nothing_moves_under_a_reader_who_has_scrolled_up(page_of, member, model, gate, device):
    model.will(search(), [*paced(ANSWER * 4), gate, *paced(ANSWER * 2)])
    page = page_of(member, **device)
    say(page, "Tea?")
    expect(page.locator(".prose math")).to_have_count(4, timeout=30_000)
    expect(page.locator(".prose pre")).to_have_count(4)
    assert page.evaluate("scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight") < 4

    page.evaluate("""() => {
        scroller.scrollTop -= 30;
        const top = () => document.querySelectorAll(".prose table")[3].getBoundingClientRect().top;
        window.tops = new Set();
        const look = () => (tops.add(Math.round(top())), requestAnimationFrame(look));
        look();
    }""")
    gate.set()
    expect(done(page)).to_be_visible(timeout=30_000)
    assert page.evaluate("tops.size") == 1


def test_a_selection_and_an_open_menu_outlast_the_second_readers_marks(page_of, org, member, model, gate):
    org.configure(check_claims=True)
    model.will(search(), "Hello there. Tea is a drink made from leaves [cite:1].")
    model.judge = lambda shown: [gate, confirm_all(shown)]
    page = page_of(member)
    say(page, "Tea?")
    done(page).get_by_text("Download", exact=True).click()
    select = "e => getSelection().setBaseAndExtent(e.firstChild, 6, e.firstChild, 27)"
    done(page).locator(".prose p").evaluate(select)

    gate.set()
    expect(page.locator(".claim.confirmed").first).to_be_visible()
    assert page.evaluate("getSelection().toString()") == "there. Tea is a drink"
    expect(page.get_by_role("link", name="Download as Word")).to_be_visible()


def test_an_edit_outlasts_a_reload_and_the_replacing_of_its_message(page_of, member):
    chat = member.conversation()
    member.ask("@assistant First", chat)
    page = page_of(member)
    page.goto(f"{member.server}/c/{chat}/")
    page.get_by_label("Edit this message").click()
    page.get_by_label("Edited message").fill("Half typed")
    page.reload()
    expect(page.get_by_label("Edited message")).to_have_value("Half typed")

    for index in range(2):
        message = member.ok("GET", f"conversations/{chat}/messages/")["results"][index]["id"]
        member.wait(member.ok("POST", f"messages/{message}/edit/", text="Elsewhere")["reply"])
    expect(box(page)).to_have_value("Half typed")
    expect(page.get_by_role("button", name="Earlier version")).to_have_count(2)


def test_sources_are_one_row_that_opens_into_a_list(page_of, member, model, brave):
    brave.will([result(f"source-{n}.example/tea", age="March 2, 2026") for n in range(5)])
    model.will(search(), "Tea is a drink [cite:1]. It is made from leaves [cite:2, 3, 4, 5].")
    page = page_of(member, **TOUCH)
    say(page, "Tea?")
    sources = done(page).locator(".sources")
    expect(sources).to_contain_text("5 sources")
    assert sources.bounding_box()["height"] == 44

    sources.locator("summary").tap()
    expect(sources.locator("li").last).to_contain_text("March 2, 2026")
    expect(sources.locator("li q")).to_have_text(["Tea is a drink made from leaves."] * 5)
    assert page.locator("#thread img").count() == 0 and not serious(page)


def test_a_question_is_edited_and_its_earlier_version_unfolds(page_of, member, model):
    model.will("First answer.", "Follow-up answer.", "Second answer.")
    page = page_of(member)
    for count, text in enumerate(("@assistant Teh tea", "And then?"), 1):
        say(page, text)
        expect(done(page)).to_have_count(count)
    page.get_by_label("Edit this message").first.click()
    page.get_by_label("Edited message").fill("The tea")
    assert not serious(page)
    page.keyboard.press("Enter")

    expect(page.get_by_text("Second answer.").first).to_be_visible()
    expect(box(page)).to_be_focused()
    for _ in range(2):
        expect(page.locator(".prose:visible")).to_have_count(1)
        page.get_by_role("button", name="Earlier version").click()
        expect(page.locator(".prose:visible")).to_have_count(3)
        page.reload()


def test_focus_returns_to_the_composer_after_stop_and_retry(page_of, member, model, gate):
    model.will(["Half", gate], "Whole.")
    page = page_of(member)
    say(page, "@assistant Tea?")
    for name in ("Stop", "Retry"):
        expect(page.locator(".prose").first).to_have_text("Half")
        page.get_by_role("button", name=name).click()
        expect(box(page)).to_be_focused()
    expect(done(page)).to_contain_text("Whole.")
    expect(box(page)).to_be_focused()


def test_g25_the_enter_that_confirms_a_word_does_not_send(page_of, member):
    page = page_of(member)
    box(page).fill("茶")
    enter = """(field, keyCode) => field.dispatchEvent(
        new KeyboardEvent("keydown", { key: "Enter", keyCode, bubbles: true, cancelable: true }))"""
    assert [box(page).evaluate(enter, code) for code in (229, 13)] == [True, False]


def test_on_a_phone_enter_adds_a_line_and_nothing_is_cut_off(page_of, org, admin, settings):
    settings.LLM_BASE_URL = settings.LLM_MODEL = ""
    org.configure(provider="offline", enabled=True)
    admin.ok("POST", "agents/", handle="customer-support-europe", name="Support")
    page = page_of(admin, **TOUCH)
    box(page).fill("One")
    box(page).press("Enter")
    expect(box(page)).to_have_value("One\n")

    page.get_by_role("button", name="@customer-support-europe").tap()
    select = page.get_by_label("Answers:")
    expect(select).to_have_value("customer-support-europe")
    assert select.evaluate(
        "e => e.scrollWidth <= e.clientWidth && e.getBoundingClientRect().right < innerWidth"
    )
    assert page.locator(".modes").bounding_box()["height"] < 36


def test_the_assistant_offers_the_researcher_for_something_current(page_of, member, model):
    model.will("I cannot look that up. Ask @researcher.")
    page = page_of(member)
    say(page, "@assistant What is today's rate?")
    page.locator(".button.primary", has_text="Ask @researcher").click()
    expect(done(page).last.locator(".sources")).to_contain_text("a.example")
