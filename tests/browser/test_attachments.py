import re

from playwright.sync_api import expect

from tests.browser.conftest import PHONE, say
from tests.browser.test_chat import box, button, finished
from tests.conversations.test_long_documents import FEE, FILLER
from tests.fakes.files import pdf
from tests.projects.helpers import Project

WITH_FILE = """([name, text]) => {
  const data = new DataTransfer();
  data.items.add(new File([text], name));
  return data;
}"""


def choose(page, *files):
    with page.expect_file_chooser() as chooser:
        button(page, "Attach files").click()
    chooser.value.set_files([{"name": name, "mimeType": "", "buffer": data} for name, data in files])


def attached(page):
    return page.locator("#attached .name")


def test_file_is_attached_cited_and_opened_at_its_passage(member, model, page_of):
    page = page_of(member)
    model.will(f"{FEE[:-1]} [cite:1, p. 2].")
    box(page).fill("@assistant what is the fee?")

    choose(page, ("report.pdf", pdf("Cover", f"{FILLER}\n" * 45 + FEE)))
    box(page).press("Enter")

    expect(finished(page).locator(".sources")).to_contain_text("report.pdf, p. 2")
    expect(page.locator(".bar h1")).to_have_text("what is the fee?")
    with page.context.expect_page() as opened:
        finished(page).locator("a.cite").click()
    expect(opened.value.locator("mark")).to_have_text(FEE)
    expect(opened.value.locator("mark")).to_be_in_viewport()
    opened.value.get_by_role("link", name="Previous").click()
    expect(opened.value.locator("pre")).to_have_text("Cover")


def test_files_are_dropped_and_pasted_and_survive_a_reload_with_the_draft(member, page_of):
    page = page_of(member, viewport=PHONE)
    box(page).fill("Half a question")

    page.dispatch_event("#chat", "drop", {"dataTransfer": page.evaluate_handle(WITH_FILE, ["a.txt", "A"])})
    box(page).evaluate(
        "(box, data) => box.dispatchEvent(new ClipboardEvent('paste', {clipboardData: data}))",
        page.evaluate_handle(WITH_FILE, ["b" * 150 + ".txt", "B"]),
    )
    expect(attached(page)).to_have_count(2)
    expect(page).to_have_url(re.compile("/c/"))
    page.reload()
    button(page, "Remove a.txt").click()

    expect(attached(page)).to_have_count(1)
    expect(box(page)).to_have_value("Half a question")
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_question_is_not_sent_without_the_file_that_failed(member, model, page_of):
    page, held = page_of(member), []
    page.route("**/attachments/", lambda route: held.append(route))
    with page.expect_request("**/attachments/"):
        choose(page, ("scan.png", b"\x89PNG\r\n"))

    say(page, "What does it say?")
    expect(page.locator("#composer-hint")).to_contain_text("once the files are attached")
    held[0].continue_()

    expect(page.locator(".chip.failed")).to_contain_text("image")
    expect(page.locator("#composer-error")).to_contain_text("could not be attached")
    expect(box(page)).to_have_value("What does it say?")
    assert model.requests == []


def test_colleague_sees_a_file_arrive(org, admin, page_of):
    colleague = org.add()
    chat = Project(admin, colleague).conversation
    page = page_of(colleague)
    page.goto(f"{admin.server}/c/{chat}/")

    admin.attach(chat, "a.txt", "Tea")

    expect(attached(page)).to_have_text(["a.txt"])
    expect(button(page, "Remove a.txt")).to_have_count(0)


def test_save_as_file_suggests_a_name_lands_on_the_file_and_links_back(admin, page_of):
    project = Project(admin)
    first = project.ask("@assistant Сколько стоит чай?")
    for number in range(31):
        admin.send(f"Note {number}", project.conversation, agent=None)
    page = page_of(admin)
    page.goto(f"{admin.server}/c/{project.conversation}/#r-{first['id']}")

    button(page, "Save as file").click()
    expect(page.get_by_label("Path")).to_have_value("сколько-стоит-чай.md")
    button(page, "Save").click()
    page.get_by_role("link", name="Saved from a reply by @assistant").click()

    expect(page.locator(f"#r-{first['id']}")).to_be_in_viewport()
