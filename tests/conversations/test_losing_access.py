"""Access is judged again while a reply is written and while a stream is open."""

import pytest

from conversations.models import Reply
from tests.admin_pages import logged, post, remove
from tests.fakes.model import search
from tests.people import eventually
from tests.projects.helpers import Project


@pytest.fixture
def project(admin, member):
    return Project(admin, member)


@pytest.fixture(params=["organization", "project"])
def remove_member(request, admin, member, project):
    if request.param == "project":
        return lambda: admin.ok("PATCH", project.api, members=[admin.email])
    return lambda: remove(admin.pages(), "/admin/orgs/member/", [member.member])


def test_a2_removing_the_asker_ends_their_stream_and_stops_the_reply(
    admin, member, project, remove_member, model, brave, gate
):
    model.will(["First.", gate, " The rest.", search()], "More.")
    reply = member.send("@researcher tea?", project.conversation)
    events = member.events(reply)
    next(data for _, kind, data in events if kind == "delta")

    remove_member()
    gate.set()

    assert list(events) == []
    assert admin.wait(reply)["status"] == "stopped" and brave.requests == []


def test_a2_removing_a_reader_ends_only_their_stream(admin, member, project, remove_member, model, gate):
    model.will(["First.", gate, " The rest."])
    reply = admin.send("@assistant tea?", project.conversation)
    events = member.events(reply)
    next(data for _, kind, data in events if kind == "delta")

    remove_member()
    gate.set()

    assert list(events) == [] and admin.wait(reply)["text"] == "First. The rest."


def test_a2_no_tool_runs_after_a_removal_that_nobody_announced(org, member, model, brave, gate):
    model.will(["First.", gate, search()], "More.")
    reply = member.send()
    member.first_text(reply)

    with org.scope():
        member.member.if_active().update(is_active=False)
        gate.set()
        eventually(lambda: Reply.objects.get(id=reply).status == "stopped")

    assert brave.requests == []


def test_a2_revoking_a_token_ends_its_stream(org, member, model, gate):
    model.will(["First.", gate, " The rest."])
    events = member.events(member.send("Hello"))
    next(data for _, kind, data in events if kind == "delta")

    with org.scope():
        post(member.pages(), f"/account/tokens/{member.member.tokens.get().id}/revoke/")
    gate.set()

    assert list(events) == []


def test_a4_unticking_member_removes_a_project_admin(admin, member, project):
    both = [admin.email, member.email]
    admin.ok("PATCH", project.api, admins=both)

    post(admin.pages(), f"{project.page}settings/", name="Tea", members=[admin.email], admins=both)

    assert member.request("GET", project.api).status_code == 404


def test_a8_renaming_has_the_rule_of_deleting_and_both_are_audited(org, admin, member, project):
    path = f"conversations/{project.conversation}/"

    assert member.request("PATCH", path, title="Mine").status_code == 403
    admin.ok("PATCH", path, title="Merger")
    admin.ok("DELETE", path)

    events = logged(org, "conversation.renamed") + logged(org, "conversation.deleted")
    assert [event.actor for event in events] == [admin.email] * 2
    assert "Merger" not in str([vars(event) for event in events])
