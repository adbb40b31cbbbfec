"""axe-core's verdict on each main page, and each one's main job done with the keyboard alone."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.browser import test_widget
from tests.browser.conftest import DESKTOP, PHONE, say
from tests.fakes.files import pdf
from tests.fakes.model import search
from tests.projects.helpers import with_clerk, write

widget = test_widget.widget
RICH = "## Tea\n\nTea is a drink [1]. It costs 45 euros [2].\n\n|a|b|\n|-|-|\n|1|2|\n\n```\nbrew()\n```"


@pytest.fixture(params=[("light", DESKTOP), ("dark", PHONE)], ids=["light", "dark phone"])
def look(request):
    return {"color_scheme": request.param[0], "viewport": request.param[1], "reduced_motion": "reduce"}


def serious(page_or_frame):
    # Preloading has axe copy each stylesheet into the page, which the content security policy forbids.
    results = Axe().run(page_or_frame, options={"preload": False, "resultTypes": ["violations"]})
    return [
        (found["id"], node["target"], node["failureSummary"])
        for found in results.response["violations"]
        if found["impact"] in ("serious", "critical")
        for node in found["nodes"]
    ]


def tab_to(page, target, key="Tab"):
    expect(target).to_be_visible()
    for _ in range(80):
        if target.evaluate("e => e === document.activeElement && document.hasFocus()"):
            return
        page.keyboard.press(key)
    pytest.fail(f"{key} never reaches {target}.")


def press(page, target, key="Tab"):
    tab_to(page, target, key)
    assert target.evaluate("e => getComputedStyle(e).outlineStyle") != "none"
    page.keyboard.press("Enter")


def type_in(page, target, text):
    tab_to(page, target)
    page.keyboard.type(text)


def waiting_change(admin, model):
    project = with_clerk(admin)
    project.put("plan.md", "Old\n")
    model.will(search(), write("plan.md", "New [1].\n"), "It waits.")
    return project, project.ask()["approvals"][0]


def test_axe_reports_a_fault(new_page):
    page = new_page()
    page.set_content('<html lang="en"><title>Faint</title><p style="color: #ddd">Hard to read</p>')

    assert [found[0] for found in serious(page)] == ["color-contrast"]


def test_chat_has_no_serious_issue(member, page_of, model, look):
    page = page_of(member, **look)
    assert serious(page) == []

    model.will(search(), RICH)
    say(page, "What is tea?")
    page.locator('.reply[data-status="done"] .cite').first.focus()
    expect(page.locator(".passage")).to_be_visible()
    assert serious(page) == []


def test_attachments_have_no_serious_issue(member, page_of, look):
    chat = member.conversation()
    id = member.attach(chat, "scan.pdf", pdf("Cover", "", "End")).json()["id"]
    page = page_of(member, **look)
    for path in (f"/c/{chat}/", f"/attachments/{id}/?page=3&mark=0-2"):
        page.goto(member.server + path)
        assert serious(page) == [], path


def test_editor_has_no_serious_issue(widget, page_of, look):
    page = page_of(widget.agent.author, **look)
    for tab in ("", "knowledge/", "conversations/", "publish/", "appearance/"):
        page.goto(widget.org.server + widget.agent.url + tab)
        assert serious(page) == [], tab
        expect(page.locator(".tabs [aria-current]")).to_be_in_viewport(ratio=1)


def test_approvals_have_no_serious_issue(admin, page_of, model, look):
    project, approval = waiting_change(admin, model)
    page = page_of(admin, **look)
    for path in (f"/c/{project.conversation}/", "/inbox/", f"/inbox/{approval}/"):
        page.goto(admin.server + path)
        assert serious(page) == [], path


def test_widget_has_no_serious_issue(widget, new_page, model, look):
    widget.style(contact_url="help@shop.example", colour="#808080")
    page = new_page(**look)
    chat = test_widget.open_chat(page, widget)
    model.will(search(), RICH)
    test_widget.ask(chat)
    expect(chat.locator(".links")).to_be_visible()
    assert serious(page.frames[1]) == []

    chat.get_by_label("Close").click()
    expect(page.get_by_role("button")).to_be_visible()
    assert serious(page) == []


def test_chat_by_keyboard(member, page_of):
    page = page_of(member)
    type_in(page, page.get_by_label("Message", exact=True), "What is tea?\n")

    tab_to(page, page.locator('.reply[data-status="done"] .cite'), "Shift+Tab")
    expect(page.locator(".passage")).to_contain_text("made from leaves")
    page.keyboard.press("Escape")
    expect(page.locator(".passage")).to_be_hidden()


def test_editor_by_keyboard(agent, page_of):
    page = page_of(agent.author)
    page.goto(agent.org.server + agent.url)
    type_in(page, page.get_by_label("Instructions"), "Be brief.")
    type_in(page, page.get_by_label("Search the web"), " ")
    press(page, page.get_by_role("button", name="Save", exact=True))
    expect(page.locator("#agent-settings .saved")).to_be_visible()
    type_in(page, page.get_by_label("Message", exact=True), "What is tea?\n")

    expect(page.locator(".reply .sources")).to_contain_text("a.example")
    assert agent.saved["instructions"] == "Be brief."


def test_approval_by_keyboard(admin, page_of, model):
    project, _ = waiting_change(admin, model)
    page = page_of(admin)
    press(page, page.get_by_role("link", name="Inbox"), "Shift+Tab")
    press(page, page.get_by_role("link", name="plan.md"))
    press(page, page.get_by_role("button", name="Approve", exact=True))

    expect(page.locator(".approvals")).to_contain_text("Approved")
    assert project.get("plan.md")["content"].startswith("New")


def test_widget_by_keyboard(widget, new_page):
    page = new_page()
    page.goto(widget.origin)
    launcher, chat = page.get_by_label("Chat with Support"), page.frame_locator("iframe")
    press(page, launcher)
    expect(chat.get_by_label("Your message")).to_be_focused()
    page.keyboard.type("What is tea?\n")

    helpful = chat.get_by_label("Helpful", exact=True)
    press(page, helpful, "Shift+Tab")
    expect(helpful).to_have_attribute("aria-pressed", "true")
    expect(chat.get_by_role("status")).to_contain_text("Tea is a drink.")
    page.keyboard.press("Escape")
    expect(launcher).to_be_focused()
    expect(page.locator("iframe")).to_be_hidden()
