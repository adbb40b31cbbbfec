import re

import pytest
from playwright.sync_api import expect

from tests.admin_pages import new_email
from tests.browser.conftest import PHONE, say
from tests.people import PASSWORD
from websearch.models import SiteRule

PAGES = ["", "web-search/", "sites/blocked/add/", "sites/test/?address=a.example", "allowance/", "invite/"]
PAGES += ["websearch/blockedsite/", "orgs/member/", "orgs/auditevent/", "agents/agent/", "agents/skill/"]


def click(page, name, role="button"):
    page.get_by_role(role, name=name).first.click()


def test_a_new_admin_gets_from_off_to_a_first_cited_answer(new_org, page_of):
    page = page_of(new_org().admin)
    for name in ("Org settings", "Skills", "Web Search"):
        click(page, name, "link")
    click(page, "Test")
    expect(page.get_by_text("It works")).to_be_visible()
    click(page, "Agree and switch on")
    click(page, "Ask @researcher", "link")
    say(page, "What is tea?")
    expect(page.get_by_text("Tea is a drink").first).to_be_visible()
    page.locator(".sources summary").click()
    expect(page.locator('a[href="https://a.example/tea"]').first).to_be_visible()


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_statement_prints_on_one_sheet_in_dark_ink(admin, page_of, scheme):
    page = page_of(admin, color_scheme=scheme)
    page.goto(f"{admin.server}/admin/web-search/")
    assert len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) == 1
    page.emulate_media(media="print")
    expect(page.get_by_role("button", name="Switch off")).to_be_hidden()
    ink = page.get_by_text("How long it is kept").evaluate("term => getComputedStyle(term).color")
    assert max(map(int, re.findall(r"\d+", ink))) < 100


def test_sites_are_imported_and_deleted_in_bulk(admin, page_of):
    page = page_of(admin)
    page.goto(f"{admin.server}/admin/websearch/allowedsite/")
    click(page, "Add or import", "link")
    file = {"name": "sites.txt", "mimeType": "text/plain", "buffer": b"a.example\r\nb.example/blog\r\n"}
    page.get_by_label("Or import a file").set_input_files(file)
    click(page, "Preview")
    page.get_by_label("Add b.example").check()
    click(page, "Confirm and add")
    expect(page.get_by_text("2 of 500 used")).to_be_visible()
    page.locator("#action-toggle").check()
    page.locator("select[name=action]").select_option("delete_selected")
    page.locator("button[name=index]").click()
    expect(page.get_by_role("alert").filter(has_text="opens the whole web")).to_be_visible()
    click(page, "Remove")
    expect(page.get_by_text("0 of 500 used")).to_be_visible()


def test_an_invitation_is_copied_and_accepted(admin, page_of, new_page):
    page = page_of(admin, permissions=["clipboard-read", "clipboard-write"])
    page.goto(f"{admin.server}/admin/invite/")
    page.get_by_label("E-mail addresses").fill(new_email())
    click(page, "Invite")
    click(page, "Copy link")
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    link, invited = page.evaluate("navigator.clipboard.readText()"), new_page()
    invited.goto(link)
    invited.get_by_label("Choose a password").fill(PASSWORD)
    click(invited, "Join")
    expect(invited.get_by_label("Message", exact=True)).to_be_visible()


def test_no_page_scrolls_sideways_on_a_phone(org, admin, page_of):
    org.configure(blocked_domains=[f"{'long' * 15}.{'name' * 15}.example"])
    admin.ask()
    page = page_of(admin, viewport=PHONE, color_scheme="dark")
    for path in PAGES:
        page.goto(f"{admin.server}/admin/{path}")
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], path


def choose_csv(page, text):
    file = {"name": "sites.csv", "mimeType": "text/csv", "buffer": text.encode()}
    page.get_by_label("Or import a file").set_input_files(file)


def saved_notes(org):
    with org.scope():
        return dict(SiteRule.objects.values_list("site", "note"))


def test_c4_a_files_name_does_not_become_the_note(admin, page_of):
    page = page_of(admin)
    page.goto(f"{admin.server}/admin/sites/blocked/add/")
    choose_csv(page, "a.example\n")
    expect(page.get_by_label("Note (optional)")).to_have_value("")
    page.get_by_label("Note (optional)").fill("spam")
    click(page, "Preview")
    choose_csv(page, "b.example\n")
    expect(page.get_by_label("Note (optional)")).to_have_value("spam")


def test_c4_a_file_corrections_and_ticks_outlive_every_preview(org, admin, page_of):
    page = page_of(admin)
    page.goto(f"{admin.server}/admin/sites/blocked/add/")
    choose_csv(page, "Domain,Reason\na.example,rival\nb.example/blog,spam\nc,typo\n")
    click(page, "Preview")
    page.get_by_label("Add b.example").check()
    page.get_by_label("Type or paste sites").fill("c.example")
    page.get_by_label("Note (optional)").press("Enter")
    expect(page.get_by_text("2 to add")).to_be_visible()
    page.get_by_label("Note (optional)").fill("corrected")
    click(page, "Confirm and add")
    expect(page.get_by_text("3 of 500 used")).to_be_visible()
    assert saved_notes(org) == {"a.example": "rival", "b.example": "spam", "c.example": "corrected"}
