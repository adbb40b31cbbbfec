from datetime import timedelta
from functools import partial

import pytest
from django.db.models import F

from conversations.models import Approval
from tests.fakes.model import search
from tests.people import eventually
from tests.projects.helpers import at_once, delete, read, with_clerk, write


@pytest.fixture
def project(admin, member):
    return with_clerk(admin, member)


@pytest.fixture
def hold(project, model):
    """Has @clerk search and then make the calls. Returns the addresses of the approvals."""

    def propose(*steps):
        model.will(search(), *steps, "It waits for approval.")
        return [f"approvals/{id}/" for id in project.ask()["approvals"]]

    return propose


def test_approved_line_is_added_once_whatever_follows(project, member, model, hold):
    """Field case F23."""
    project.put("notes.md", "one\n")
    [approval] = hold(read("notes.md"), write("notes.md", "one\ntwo\n"))
    assert project.contents() == {"notes.md": "one\n"}

    assert member.ok("POST", f"{approval}approve/")["status"] == "approved"
    model.will("Hello.", "Goodbye.")
    project.ask("Hello")
    project.ask("Goodbye")

    assert member.request("POST", f"{approval}approve/").status_code == 409
    assert project.get("notes.md") == {
        "path": "notes.md",
        "content": "one\ntwo\n",
        "version": 2,
        "from_web": True,
        "unread": "",
        "page": f"{project.page}file/notes.md",
    }


@pytest.mark.parametrize("change", [write("plan.md", "Rewritten"), delete("plan.md")])
def test_approval_overwrites_nothing_saved_since(project, member, hold, change):
    """Field case F24."""
    project.put("plan.md", "v1")
    [approval] = hold(change)
    project.put("plan.md", "v2")

    refused = member.request("POST", f"{approval}approve/")

    assert refused.status_code == 409 and "plan.md has changed" in refused.text
    assert project.contents() == {"plan.md": "v2"}
    assert member.ok("POST", f"{approval}reject/")["status"] == "rejected"


def test_approval_to_create_does_not_replace_a_file_made_since(project, member, hold):
    [approval] = hold(write("a.md", "Agent's"))
    project.put("a.md", "Mine")

    assert member.request("POST", f"{approval}approve/").status_code == 409
    assert project.contents() == {"a.md": "Mine"}


def test_double_clicks_by_two_people_apply_once(project, admin, member, hold):
    [approval] = hold(write("a.md", "New"))

    answers = at_once(*(partial(each.request, "POST", f"{approval}approve/") for each in [admin, member] * 3))

    assert sorted(each.status_code for each in answers) == [200] + [409] * 5
    assert project.get("a.md")["version"] == 1


def test_approve_against_reject_has_one_winner(project, admin, member, hold):
    [approval] = hold(write("a.md", "New"))

    approve, reject = at_once(
        partial(admin.request, "POST", f"{approval}approve/"),
        partial(member.request, "POST", f"{approval}reject/"),
    )

    assert {approve.status_code, reject.status_code} == {200, 409}
    assert project.contents() == ({"a.md": "New"} if approve.is_success else {})


def test_two_changes_to_one_version_cannot_both_be_approved(project, member, hold):
    project.put("a.md", "Start")
    both = hold(write("a.md", "One")) + hold(write("a.md", "Two"))

    answers = at_once(*(partial(member.request, "POST", f"{each}approve/") for each in both))

    assert sorted(each.status_code for each in answers) == [200, 409]


@pytest.mark.parametrize("minutes, status, code", [(-1, "pending", 200), (0, "expired", 409)])
def test_approval_expires_after_seven_days(org, member, hold, minutes, status, code):
    [approval] = hold(write("a.md", "New"))
    with org.scope():
        Approval.objects.update(expires_at=F("expires_at") - timedelta(days=7, minutes=minutes))

    assert member.ok("GET", approval)["status"] == status
    assert len(member.ok("GET", "approvals/")["results"]) == (status == "pending")
    assert member.request("POST", f"{approval}approve/").status_code == code


def test_several_writes_to_one_file_are_one_change(project, member, model, hold):
    project.put("a.md", "one\n")

    [approval] = hold(write("a.md", "two\n"), read("a.md"), write("a.md", "three\n"))

    assert model.tool_results[2]["content"] == "two\n"
    assert member.ok("GET", approval)["diff"] == "--- a/a.md\n+++ b/a.md\n@@ -1,1 +1,1 @@\n-one\n+three\n"


def test_file_made_and_deleted_in_one_reply_needs_no_approval(hold):
    assert hold(write("a.md", "New"), delete("a.md")) == []


@pytest.mark.parametrize("approved_first", [False, True])
def test_approval_covers_only_the_content_that_was_shown(project, member, model, gate, approved_first):
    model.will(search(), write("a.md", "Shown"), [gate, read("a.md")], write("a.md", "Swapped"), "Done.")
    reply = member.send("@clerk write", project.conversation)
    [shown] = eventually(lambda: member.ok("GET", "approvals/")["results"])
    approve = partial(member.request, "POST", f"approvals/{shown['id']}/approve/")

    if approved_first:
        approve()
    gate.set()
    member.wait(reply)

    assert not approve().is_success
    assert project.contents() == ({"a.md": "Shown"} if approved_first else {})
    [waiting] = member.ok("GET", "approvals/")["results"]
    assert "+Swapped" in waiting["diff"]


def test_one_card_shows_every_change_and_the_hosts_that_were_read(project, member, hold):
    project.put("old.md", "Old")
    hold([write("a.md", "pay\u200bme"), delete("old.md")])

    page = member.pages().get(f"/c/{project.conversation}/").text

    assert page.count('class="approvals"') == 1 and "2 changes wait" in page and "Approve all" in page
    assert "pay<mark>U+200B</mark>me" in page and "-Old" in page and "a.example, b.example" in page


def test_long_change_is_approved_only_where_all_of_it_shows(project, member, hold):
    [approval] = hold(write("a.md", "line\n" * 3000 + "The end"))

    assert 'data-decide="approve"' not in member.pages().get(f"/c/{project.conversation}/").text
    page = member.pages().get(f"/inbox/{approval.removeprefix('approvals/')}").text
    assert 'data-decide="approve"' in page and "+The end" in page


def test_inbox_lists_what_waits_while_the_conversation_goes_on(project, member, model, hold):
    first, _ = hold([write("first.md", "1"), write("second.md", "2")])
    model.will("Hello.")
    assert project.ask("Hello")["status"] == "done"

    member.ok("POST", f"{first}reject/")

    inbox = member.pages().get("/inbox/").text
    assert "second.md" in inbox and "first.md" not in inbox and project.contents() == {}


def test_history_names_the_agent_the_asker_and_the_approver(project, admin, member, hold):
    [approval] = hold(write("a.md", "New"))
    member.ok("POST", f"{approval}approve/")

    page = member.pages().get(f"{project.page}history/a.md").text
    assert f"@clerk for {admin.email}, approved by {member.email}" in page
