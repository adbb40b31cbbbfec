"""Two people open one form, and each saves."""

import pytest

from gateways.models import Widget
from tests.admin_pages import words
from tests.forms import Tab, browser_of
from tests.projects.helpers import Project
from tests.visitors import Published


@pytest.fixture
def both(org):
    """The same form, as two org admins have it open."""
    people = [org.admin, org.add("admin")]
    return lambda path, field: [Tab(browser_of(person), path).form(field) for person in people]


def test_c1_private_terms_keep_both_peoples_additions_and_removals(org, admin, both):
    org.configure(private_terms=["Falcon", "Osprey"])
    first, second = both("/admin/private-terms/", "private_terms")

    first.submit(private_terms="Falcon\r\nInitech, Inc.")
    second.submit(private_terms="Falcon\r\nOsprey\r\nHeron")

    assert admin.ok("GET", "web-search/")["private_terms"] == ["Falcon", "Initech, Inc.", "Heron"]


def test_c1_an_agent_keeps_what_the_later_save_did_not_touch(agent, both):
    agent.change(instructions="One.\nTwo.")
    first, second = both(agent.url, "guardrails")

    first.submit(guardrails="No prices.", skills=["files"], hold_unsupported="on")
    second.submit(name="Helpdesk", skills=["web_search"])

    saved = agent.saved
    assert (saved["guardrails"], saved["name"], saved["hold_unsupported"]) == ("No prices.", "Helpdesk", True)
    assert (saved["instructions"], saved["skills"]) == ("One.\nTwo.", ["files", "web_search"])


def test_c1_two_changes_to_one_field_conflict_and_a_second_save_decides(agent, both):
    first, second = both(agent.url, "guardrails")
    first.submit(guardrails="No prices.")

    refused = second.submit(guardrails="No jokes.", name="Helpdesk")

    assert "changed this to “No prices.”" in words(refused) and "No jokes." in words(refused)
    assert (agent.saved["guardrails"], agent.saved["name"]) == ("No prices.", "Support")
    Tab(second.browser, response=refused).form("guardrails").submit()
    assert (agent.saved["guardrails"], agent.saved["name"]) == ("No jokes.", "Helpdesk")


def test_c1_an_older_tab_does_not_publish_a_widget_again(org, agent, both):
    Published(agent)
    first, second = both(f"{agent.url}publish/", "origins")

    first.submit(published=[])
    second.submit(daily_messages=7)

    with org.scope():
        assert list(Widget.objects.values_list("published", "daily_messages")) == [(False, 7)]


def test_c1_an_older_tab_does_not_let_a_removed_person_back_into_a_project(admin, member):
    project = Project(admin, member)
    old_tab = Tab(browser_of(admin), f"{project.page}settings/").form("members")
    admin.ok("PATCH", project.api, members=[admin.email])

    old_tab.submit(name="Coffee")

    assert admin.ok("GET", project.api)["name"] == "Coffee"
    assert member.request("GET", project.api).status_code == 404


def test_c1_an_older_tab_in_the_admin_does_not_undo_a_demotion(org, both):
    other = org.add("admin")
    first, second = both(f"/admin/orgs/member/{other.member.id}/change/", "role")

    first.submit(role="member")
    second.submit()

    assert other.request("PATCH", "web-search/", read_pages=False).status_code == 403


def test_c9_an_upload_replaces_only_the_version_that_the_person_agreed_to(admin, member):
    project = Project(admin, member)
    member.ok("PUT", project.file("a.md"), content="A colleague's edit")

    refused = project.upload("a.md", b"Mine")

    assert refused.status_code == 409 and member.email in refused.json()["detail"]
    assert project.get("a.md")["content"] == "A colleague's edit"
    assert project.upload("a.md", b"Mine", replaces=refused.json()["version"]).status_code == 204
    assert project.get("a.md")["content"] == "Mine"
