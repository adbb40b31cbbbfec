from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from conversations.models import Conversation, Message
from tests.browser.conftest import PHONE, say
from tests.browser.test_accessibility import look, serious  # noqa: F401
from tests.conversations.test_search import write
from tests.projects.helpers import Project

HIGHLIGHTED = "[...CSS.highlights.get('match') ?? []].map(String).join()"


def titles(page):
    return page.locator("#conversations .lines > span")


def row(page, title):
    return page.locator("#conversations li", has_text=title)


def choose(page, title, action):
    row(page, title).hover()
    row(page, title).get_by_label("Options").click()
    page.locator("#row-menu").get_by_text(action).click()


def store(person, times):
    Conversation._base_manager.bulk_create(
        Conversation(org_id=person.member.org_id, owner=person.member, title=title, updated_at=at)
        for title, at in times.items()
    )


def test_dates_group_in_the_persons_time_zone(member, page_of):
    now = datetime(2026, 3, 20, 16, tzinfo=UTC)  # 1 a.m. in Tokyo.
    hours = {"A": 0.5, "B": 2, "C": 100, "D": 400, "E": 1000}
    store(member, {title: now - timedelta(hours=ago) for title, ago in hours.items()})
    older = ["Previous 7 days", "C", "Previous 30 days", "D", "February 2026", "E"]

    for zone, recent in (("Asia/Tokyo", ["Today", "A", "Yesterday", "B"]), ("UTC", ["Today", "A", "B"])):
        page = page_of(member, timezone_id=zone)
        page.clock.set_fixed_time(now)
        page.reload()
        expect(page.locator("#conversations li")).to_have_text(recent + older)


def test_sending_moves_a_conversation_to_the_top_in_every_tab(member, page_of):
    older = write(member, "Oolong")
    write(member, "Rice")
    page = page_of(member)
    other = page.context.new_page()
    other.goto(f"{member.server}/projects/")
    page.goto(member.server + older)
    expect(titles(page)).to_have_text(["Rice", "Oolong"])

    say(page, "More")

    for tab in (page, other):
        expect(titles(tab)).to_have_text(["Oolong", "Rice"])
    expect(page.locator("#conversations [aria-current]")).to_have_text("Oolong")


def test_the_list_catches_up_with_a_colleague_and_keeps_older_rows_and_the_focus(admin, member, page_of):
    store(member, {f"Chat {n}.": datetime.now(UTC) - timedelta(minutes=n) for n in range(1, 61)})
    project, page = Project(admin, member), page_of(member)
    page.clock.install()
    page.reload()
    page.get_by_role("button", name="Show older").click()
    expect(titles(page)).to_have_count(60)

    write(admin, "From a colleague", project.conversation)
    page.clock.run_for(21_000)

    expect(titles(page)).to_have_text(["From a colleague", *(f"Chat {n}." for n in range(1, 61))])
    expect(row(page, "Chat 51.").get_by_role("link")).to_be_focused()
    expect(page.get_by_role("button", name="Show older")).to_have_count(0)


def test_a_row_is_renamed_exported_and_deleted_without_leaving_the_page(member, page_of):
    for text in ("Oolong", "Rice"):
        write(member, text)
    page = page_of(member)
    page.evaluate("window.stayed = true")

    choose(page, "Oolong", "Rename")
    expect(page.get_by_label("Title", exact=True)).to_have_value("Oolong")
    page.get_by_label("Title", exact=True).fill("<b>Tea</b>")
    page.keyboard.press("Enter")
    expect(titles(page)).to_have_text(["Rice", "<b>Tea</b>"])
    with page.expect_download() as download:
        choose(page, "Rice", "Export")
    assert download.value.suggested_filename == "rice.md"
    choose(page, "Rice", "Delete")
    expect(page.get_by_role("dialog")).to_contain_text("Rice")
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()

    expect(titles(page)).to_have_text(["<b>Tea</b>"])
    expect(row(page, "Tea").get_by_label("Options")).to_be_focused()
    assert page.evaluate("window.stayed")


def test_the_menu_works_by_keyboard(member, page_of):
    write(member, "Oolong")
    page = page_of(member)
    options = row(page, "Oolong").get_by_label("Options")

    for key in ("Control+k", "ArrowDown", "Tab", "Enter", "ArrowDown"):
        page.keyboard.press(key)
    expect(page.get_by_role("link", name="Export")).to_be_focused()
    page.keyboard.press("Escape")
    expect(options).to_be_focused()

    for key in ("Enter", "Enter", "Escape"):
        page.keyboard.press(key)
    expect(page.get_by_role("dialog")).to_have_count(0)
    expect(options).to_be_focused()


def test_by_touch_the_menu_offers_only_what_is_permitted(admin, member, page_of):
    write(admin, "Shared", Project(admin, member).conversation)
    write(member, "Own")
    everything = ["Rename", "Export", "Delete"]

    for person, title, offered in ((member, "Shared", ["Export"]), (member, "Own", everything)):
        page = page_of(person, viewport=PHONE, has_touch=True, is_mobile=True)
        page.get_by_label("Menu").tap()
        row(page, title).get_by_label("Options").tap()
        expect(page.locator("#row-menu > :visible")).to_have_text(offered)
        expect(page.locator("#row-menu")).to_be_in_viewport(ratio=1)


def test_a_project_admin_may_manage_a_colleagues_conversation(admin, member, page_of):
    write(member, "Shared", member.conversation(project=Project(admin, member).id))
    page = page_of(admin)

    choose(page, "Shared", "Delete")

    expect(page.get_by_role("dialog")).to_contain_text("for everyone in Tea")


@pytest.mark.parametrize("later_messages", [1, 40])
def test_the_arrow_keys_choose_a_result_which_opens_at_the_match(org, member, page_of, later_messages):
    chat = member.conversation()
    write(member, "Hello", chat)
    write(member, "Filler.\n" * 100 + "Die Überstunden im Mai." + "\nFiller." * 100, chat)
    with org.scope():
        for number in range(later_messages):
            Message.objects.create(org=org.row, conversation_id=chat, author=member.member, text=f"N{number}")
    write(member, "Überstunden im Juni")
    page = page_of(member)

    page.keyboard.press("Control+k")
    page.keyboard.type("uberst")
    expect(page.locator("#found mark")).to_have_text(["Überstunden"] * 2)
    for key in ("ArrowDown", "ArrowUp", "ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)

    page.wait_for_url(f"**/c/{chat}/#m-*")
    page.wait_for_function(f"() => {HIGHLIGHTED} === 'Überstunden'")
    page.wait_for_load_state()
    assert 60 < page.evaluate("[...CSS.highlights.get('match')][0].getBoundingClientRect().top") < 600


def test_enter_opens_the_first_result_in_the_open_conversation_and_escape_clears(member, page_of):
    chat = member.conversation()
    for text in ("Hello", "A zeppelin", *["Filler\n" * 30] * 3):
        write(member, text, chat)
    page = page_of(member, viewport=PHONE)
    page.goto(f"{member.server}/c/{chat}/")

    page.keyboard.press("Control+k")
    page.keyboard.type("zepp\n")
    expect(page.locator("#thread").get_by_text("A zeppelin")).to_be_in_viewport()
    expect(page.locator("#sidebar")).to_be_hidden()

    page.keyboard.press("Control+k")
    page.keyboard.press("Escape")
    expect(titles(page)).to_be_visible()


def test_a_file_opens_with_the_match_highlighted(admin, page_of):
    Project(admin).put("plan.md", "Filler.\n\n" * 100 + "Buy a zeppelin.")
    page = page_of(admin)

    page.get_by_label("Search conversations").fill("zepp")
    page.locator("#found a").click()

    expect(page.locator("#main").get_by_text("Buy a zeppelin.")).to_be_in_viewport()
    assert page.evaluate(HIGHLIGHTED) == "zeppelin"


def test_list_menu_and_results_have_no_serious_issue(admin, page_of, look):  # noqa: F811
    project = Project(admin)
    project.put("plan.md", "Oolong")
    write(admin, "Oolong", project.conversation)
    page = page_of(admin, **look)
    page.keyboard.press("Control+k")
    row(page, "Oolong").hover()
    row(page, "Oolong").get_by_label("Options").click()
    assert serious(page) == []

    page.keyboard.press("Escape")
    page.get_by_label("Search conversations").fill("oolong")
    expect(page.locator("#found a")).to_have_count(2)
    assert serious(page) == []
