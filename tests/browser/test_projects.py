import re

from playwright.sync_api import expect

from tests.browser.conftest import PHONE, say
from tests.fakes import mcp_server
from tests.fakes.model import call, search
from tests.projects.helpers import with_clerk, write

crm = mcp_server.crm


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def link(page, name):
    return page.get_by_role("link", name=name, exact=True)


def open_chat(page, project):
    page.goto(f"{project.owner.server}/c/{project.conversation}/")
    return page


def fits(page):
    wide = "[...document.querySelectorAll('html, .page, #scroller')].some(e => e.scrollWidth > e.clientWidth)"
    return not page.evaluate(wide)


def test_one_asks_and_the_other_sees_it_live_and_approves(admin, member, page_of, model, gate):
    project = with_clerk(admin, member)
    project.put("plan.md", "# Plan\n")
    member.send("Shall we?", project.conversation, agent=None)
    asker, other = (open_chat(page_of(each), project) for each in (admin, member))
    model.will(search(), write("plan.md", "# Plan\n\nTea is old [1].\n"), ["It waits ", gate, "for you."])

    say(asker, "@clerk add what tea is to plan.md")
    expect(other.locator(".reply")).to_contain_text("It waits")
    gate.set()
    expect(other.locator(".diff .added")).to_contain_text("+Tea is old[^1].")
    expect(other.locator("#inbox-count")).to_have_text("1")
    button(other, "Approve").click()

    expect(asker.locator(".approvals")).to_contain_text(f"Approved by {member.email}")
    expect(asker.locator("#inbox-count")).to_be_hidden()
    asker.goto(f"{admin.server}{project.page}file/plan.md")
    link(asker, "Footnote 1").click()
    expect(asker.locator("p:has(:target)")).to_contain_text("https://a.example/tea")
    link(asker, "History").click()
    expect(asker.locator(".page .list")).to_contain_text(
        f"@clerk for {admin.email}, approved by {member.email}"
    )


def test_approve_all_says_which_file_has_moved_on(admin, page_of, model):
    project = with_clerk(admin)
    model.will(search(), [write("a.md", "A" * 300), write("b.md", "B"), write("c.md", "C")], "They wait.")
    project.ask()
    project.put("a.md", "Mine")
    page = open_chat(page_of(admin, viewport=PHONE, color_scheme="dark"), project)
    assert fits(page)

    button(page, "Approve all").click()

    expect(page.locator('[data-approval][data-status="approved"]')).to_have_count(2)
    expect(page.locator(".approvals")).to_contain_text("Withdrawn")
    expect(page.get_by_text("a.md has changed since")).to_be_visible()
    assert project.contents() == {"a.md": "Mine", "b.md": "B", "c.md": "C"}


def test_second_half_of_a_double_click_decides_nothing(admin, page_of, model):
    project = with_clerk(admin)
    model.will(search(), write("a.md", "A"), "It waits.")
    project.ask()
    page = open_chat(page_of(admin), project)

    button(page, "Approve").evaluate(
        "b => b.dispatchEvent(new MouseEvent('click', {detail: 2, bubbles: true}))"
    )
    button(page, "Reject").click()

    expect(page.locator(".approvals")).to_contain_text("Rejected")


def test_project_from_its_name_to_a_restored_file_on_a_phone(member, page_of):
    page = page_of(member, viewport=PHONE)
    page.goto(f"{member.server}/projects/")
    page.get_by_label("Project name").fill("Tea")
    button(page, "Create project").click()
    expect(page.get_by_label("@researcher")).not_to_be_checked()
    assert fits(page)

    link(page, "Files").click()
    page.wait_for_load_state()
    page.locator("#upload").set_input_files({"name": "a.md", "mimeType": "text/plain", "buffer": b"First"})
    link(page, "a.md").click()
    link(page, "Edit").click()
    page.get_by_label("Content").fill("Second")
    button(page, "Save").click()
    link(page, "History").click()
    expect(page.locator(".diff .added")).to_contain_text("+Second")
    assert fits(page)
    button(page, "Restore").click()

    expect(page.locator(".prose")).to_have_text("First")


def test_reply_is_saved_as_a_file(admin, page_of):
    project = with_clerk(admin)
    project.ask("@researcher what is tea?")
    page = open_chat(page_of(admin), project)

    button(page, "Save as file").click()
    button(page, "Save").click()

    expect(page).to_have_url(re.compile("/file/what-is-tea.md$"))
    expect(page.locator("#main")).to_contain_text("from the web")


def test_integration_from_the_admins_form_to_an_approved_call(admin, page_of, model, crm):
    page = page_of(admin)
    page.goto(f"{admin.server}/admin/integrations/new/")
    page.get_by_label("Name").fill("crm")
    page.get_by_label("Address").fill(crm.url)
    button(page, "Connect and list its tools").click()
    page.get_by_label("lookup only reads").check()
    button(page, "Save").click()
    expect(page.get_by_text("Saved.")).to_be_visible()
    project = with_clerk(admin, integrations=["crm"])
    project.ask("@researcher tea?")
    model.will([call("crm__lookup", name="Ada"), call("crm__create", name="Ada")], "It waits.")
    project.ask()

    open_chat(page, project)
    expect(page.locator(".approvals .diff")).to_have_text(re.compile(r'{\s+"name": "Ada"\s+}'))
    button(page, "Approve").dblclick()

    expect(page.locator(".report")).to_contain_text("Created Ada.")
    assert crm.calls == [("lookup", "Ada"), ("create", "Ada")]
