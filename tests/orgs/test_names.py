"""A name shows in the place of an address, and never replaces it in a record."""

import pytest

from tests.fakes.model import search
from tests.projects.helpers import with_clerk, write


def call(person, name):
    return person.pages().post("/account/", {"name": name})


def test_a_name_shows_in_projects_approvals_and_the_audit_log(admin, model):
    project = with_clerk(admin)
    model.will(search(), write("a.md", "New"), "It waits.")
    [approval] = project.ask()["approvals"]
    call(admin, " Dana  <Q> ")
    pages, shown = admin.pages(), f'<bdi title="{admin.email}">Dana &lt;Q&gt;</bdi>'

    assert shown in pages.get("/inbox/").text
    admin.ok("POST", f"approvals/{approval}/approve/")
    base = f"/projects/{project.id}/"
    for path in (
        base,
        f"{base}settings/",
        f"{base}file/a.md",
        f"/c/{project.conversation}/",
        f"/inbox/{approval}/",
    ):
        assert shown in pages.get(path).text, path
    log = pages.get("/admin/orgs/auditevent/?q=dana").text
    assert f'<bdi>Dana &lt;Q&gt;</bdi><div class="text-xs">{admin.email}' in log and "project.changed" in log
    assert "account.renamed" in log


@pytest.mark.parametrize("name", ["ceo@example.com", "＠researcher", "x" * 81])
def test_a_name_cannot_pass_for_an_address(member, name):
    response = call(member, name)
    member.member.user.refresh_from_db()
    assert "field-error" in response.text and member.member.user.name == ""


def test_an_empty_name_brings_the_address_back(member):
    call(member, "Dana")
    assert member.email not in member.pages().get("/").text
    call(member, "\u200b")
    assert member.email in member.pages().get("/").text


def test_a_name_that_two_people_take_is_shown_with_the_address(admin, member):
    project = admin.ok("POST", "projects/", name="Tea", members=[member.email])["id"]
    member.send("Pay it", member.conversation(project=project), agent=None)
    call(admin, "Ada Lovelace")
    call(member, "ada  lovélace")
    assert f"ada lovélace ({member.email})" in admin.pages().get(f"/projects/{project}/").text
