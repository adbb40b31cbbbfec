"""What is typed outlives a lost session, a lost network and a lost response, and goes nowhere else."""

import re

from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from billing.actions import set_cap
from tests.browser.conftest import say
from tests.people import PASSWORD, eventually
from tests.projects.helpers import Project

RESTORED = "This is what you typed earlier"


def message_box(page):
    return page.get_by_label("Message", exact=True)


def end_session(page):
    [key] = [cookie["value"] for cookie in page.context.cookies() if cookie["name"] == "sessionid"]
    Session.objects.filter(session_key=key).delete()


def sign_in_again(page, person):
    page.get_by_label("Email").fill(person.email)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()


def test_c3_the_agent_editor_keeps_its_text_through_a_lost_session(page_of, agent):
    page = page_of(agent.author)
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(agent.author.server + agent.url)
    page.get_by_label("Instructions").fill("A long morning's work.")
    end_session(page)
    agent.change(guardrails="Added meanwhile.")

    page.locator("#save-settings").click()
    expect(page.get_by_text("You have been signed out")).to_be_visible()
    page.reload()
    sign_in_again(page, agent.author)
    expect(page.get_by_text(RESTORED)).to_be_visible()
    page.locator("#save-settings").click()

    expect(page.locator(".saved")).to_be_visible()
    assert (agent.saved["instructions"], agent.saved["guardrails"]) == (
        "A long morning's work.",
        "Added meanwhile.",
    )
    agent.change(instructions="Changed later.")
    page.reload()
    expect(page.get_by_label("Instructions")).to_have_value("Changed later.")


def test_c3_a_file_keeps_its_text_offline_and_through_a_lost_session(page_of, admin):
    project, page = Project(admin), page_of(admin)
    project.put("a.md", "Old")
    page.goto(f"{admin.server}{project.page}edit/a.md")
    page.get_by_label("Content").fill("New")

    page.context.set_offline(True)
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Not saved: Citewell cannot be reached")).to_be_visible()
    page.context.set_offline(False)
    end_session(page)
    page.get_by_role("button", name="Save").click()
    sign_in_again(page, admin)
    expect(page.get_by_label("Content")).to_have_value("New")
    page.get_by_role("button", name="Save").click()

    page.wait_for_url("**/file/a.md")
    project.put("a.md", "Newer")
    page.get_by_role("link", name="Edit").click()
    expect(page.get_by_label("Content")).to_have_value("Newer")


def test_c3_an_admin_form_keeps_its_draft_until_it_is_discarded(page_of, admin):
    page = page_of(admin)
    page.goto(f"{admin.server}/admin/private-terms/", wait_until="networkidle")
    page.get_by_label("Code names").fill("Falcon")

    page.reload()
    expect(page.get_by_label("Code names")).to_have_value("Falcon")
    page.get_by_role("button", name="Discard it").click()

    expect(page.get_by_label("Code names")).to_have_value("")


def test_c3_what_is_typed_just_after_the_first_enter_stays_in_that_conversation(page_of, member):
    page = page_of(member)
    message_box(page).fill("Hello")
    page.keyboard.press("Enter")
    page.keyboard.type("and one more thing", delay=15)

    expect(page.locator("h1")).to_have_text("Hello")
    expect(message_box(page)).to_have_value("and one more thing")
    page.reload()
    expect(message_box(page)).to_have_value("and one more thing")
    page.get_by_role("link", name="New conversation").click()
    expect(message_box(page)).to_have_value("")


def test_c2_f1_a_message_whose_response_was_lost_is_sent_once(page_of, member):
    page, conversation = page_of(member), member.conversation()
    page.goto(f"{member.server}/c/{conversation}/")
    page.route("**/messages/", lambda route: (route.fetch(), route.abort()), times=1)

    say(page, "Hello")
    expect(page.locator("#composer-error")).to_contain_text("cannot be reached")
    page.get_by_role("button", name="Send").click()

    expect(message_box(page)).to_have_value("")
    assert len(member.ok("GET", f"conversations/{conversation}/messages/")["results"]) == 1


def test_c6_c8_the_picker_keeps_no_agent_and_an_unknown_name_is_pointed_out(page_of, admin, brave):
    project, page = Project(admin), page_of(admin)
    page.goto(f"{admin.server}{project.page}new/")
    message_box(page).fill("@legal is this allowed")
    expect(page.get_by_text("@legal is not an agent here, so @researcher will answer")).to_be_visible()
    page.get_by_label("Answers").select_option(label="No agent")

    for count, note in enumerate(["A private note", "Another"], 1):
        say(page, note)
        expect(page.locator(".exchange")).to_have_count(count)
        page.reload()

    assert page.locator(".reply").count() == 0 and brave.requests == []


def test_c9_an_upload_over_a_colleagues_file_asks_first(page_of, admin, member):
    project, page, asked = Project(admin, member), page_of(admin), []
    member.ok("PUT", project.file("a.md"), content="Theirs")
    page.on("dialog", lambda dialog: (asked.append(dialog.message), dialog.accept()))
    page.goto(f"{admin.server}{project.page}files/")

    page.locator("#upload").set_input_files({"name": "a.md", "mimeType": "text/plain", "buffer": b"Mine"})

    expect(page.get_by_text("a.md is uploaded")).to_be_visible()
    assert member.email in asked[0] and project.get("a.md")["content"] == "Mine"


def test_d2_a_temporary_chat_leaves_no_draft_title_or_page_behind(page_of, member):
    page = page_of(member)
    page.get_by_role("link", name="Temporary chat").click()
    message_box(page).fill("A secret draft")
    page.get_by_role("link", name="New conversation").click()
    expect(message_box(page)).to_have_value("")

    page.get_by_role("link", name="Temporary chat").click()
    say(page, "A secret question")
    expect(page.get_by_role("button", name="End and erase")).to_be_visible()
    assert "secret" not in page.title()
    page.get_by_role("link", name="Projects").click()
    page.go_back()

    expect(page.get_by_text("What would you like to know?")).to_be_visible()
    assert "secret" not in page.content() + page.evaluate("JSON.stringify(sessionStorage)")


def test_d2_back_after_erasing_shows_nothing(page_of, member):
    page, conversation = page_of(member), member.conversation(temporary=True)
    member.ask("A secret question", conversation)
    page.goto(f"{member.server}/c/{conversation}/")
    page.get_by_role("button", name="End and erase").click()
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    page.wait_for_url(f"{member.server}/")

    page.go_back()

    expect(page.get_by_role("heading", name="Not found")).to_be_visible()


def test_f1_the_count_of_searches_follows_and_a_server_that_is_away_is_named(page_of, org, member):
    with org.scope():
        set_cap(actor=org.admin.member, searches=2)
    page = page_of(member)
    say(page, "@researcher tea?")
    expect(page.get_by_text("You have 1 web search left")).to_be_visible()

    page.route(re.compile("/changes/|/healthz"), lambda route: route.abort())
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    expect(page.locator("#away")).to_be_visible()
    page.unroute_all()
    expect(page.locator("#away")).to_be_hidden()


def test_b10_the_browser_sends_its_time_zone(page_of, member, model):
    say(page_of(member, timezone_id="Pacific/Auckland"), "Hello")

    assert "(Pacific/Auckland)" in eventually(lambda: model.requests)[0]["messages"][0]["content"]


def test_c1_back_shows_the_stored_values_and_not_those_of_an_earlier_save(page_of, org, admin):
    page = page_of(admin)
    page.goto(f"{admin.server}/admin/private-terms/", wait_until="networkidle")
    page.get_by_label("Code names").fill("Falcon")
    page.get_by_role("button", name="Save terms").click()
    expect(page.get_by_text("The terms apply")).to_be_visible()
    org.configure(private_terms=["Falcon", "Osprey"])

    page.go_back(wait_until="networkidle")

    expect(page.get_by_label("Code names")).to_have_value("Falcon\nOsprey")


def test_a9_a_reply_streams_in_a_tab_whose_organization_was_switched_in_another(
    page_of, member, new_org, model, gate
):
    other = new_org()
    member.member = other.add("member", member.email).member
    model.will(["Still writing", gate])
    page = page_of(member)
    second_tab = page.context.new_page()
    second_tab.goto(member.server)
    second_tab.locator(".sidebar-foot summary").click()
    second_tab.get_by_role("button", name="Switch to").click()
    expect(second_tab.locator(".who")).to_contain_text(other.row.name)

    say(page, "Hello")

    expect(page.locator(".reply .prose").last).to_have_text("Still writing")
