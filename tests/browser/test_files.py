import pytest
from playwright.sync_api import expect

from tests.browser.conftest import PHONE
from tests.browser.test_accessibility import serious
from tests.browser.test_projects import button, fits, link
from tests.fakes.files import word
from tests.projects.helpers import Project


def open_files(page, project):
    page.goto(f"{project.owner.server}{project.page}files/")
    return page


def test_search_shows_the_matching_words_on_a_phone(member, page_of):
    project = Project(member)
    project.put("notes/port.md", f"{'x' * 300} The harbour fees rose.")
    project.put("other.md", "Fees fell.")
    page = open_files(page_of(member, viewport=PHONE), project)

    page.get_by_label("Search the files").fill("fee harbour")
    page.keyboard.press("Enter")

    expect(page.locator("#entries mark")).to_have_text(["harbour", "fees"])
    assert fits(page)


def test_file_is_moved_into_a_new_folder_which_is_then_renamed(member, page_of):
    project = Project(member)
    project.put("a.md", "Text")
    page = open_files(page_of(member), project)

    link(page, "a.md").click()
    link(page, "Rename or move").click()
    page.get_by_label("Folder").fill("notes")
    button(page, "Save").dblclick()
    link(page, "notes").click()
    link(page, "Rename or move").click()
    page.get_by_label("Name", exact=True).fill("old")
    button(page, "Save").click()

    expect(page.get_by_text("notes is now old.")).to_be_visible()
    assert project.contents() == {"old/a.md": "Text"}


def test_order_by_date_outlasts_a_visit_to_a_file(member, page_of):
    project = Project(member)
    project.put("a.md", "")
    project.put("b.md", "")
    page = open_files(page_of(member), project)

    link(page, "Date changed").click()
    link(page, "a.md").click()
    link(page, "Files").first.click()

    expect(page.locator("#entries .main")).to_have_text(["b.md", "a.md"])


def test_uploader_sees_the_warning(member, page_of):
    page = open_files(page_of(member), Project(member))
    data = "Café crème;3 €\n".encode("cp1252")

    page.locator("#upload").set_input_files({"name": "a.csv", "mimeType": "text/csv", "buffer": data})

    expect(page.locator("#uploads")).to_contain_text("a.csv is uploaded. Its encoding seems to be cp1252.")
    expect(link(page, "a.csv")).to_be_visible()


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_search_move_and_document_pages_have_no_serious_issue(member, page_of, scheme):
    project = Project(member)
    project.upload("a.docx", word("Harbour fees"))
    page = page_of(member, color_scheme=scheme, reduced_motion="reduce")

    for path in ("files/", "files/?q=fees", "file/a.docx.md", "move/a.docx.md"):
        page.goto(f"{member.server}{project.page}{path}")
        assert serious(page) == []
