import pytest

from tests.fakes.model import offered, search
from tests.people import http
from tests.projects.helpers import Project, write


def test_new_project_has_its_creator_as_admin_and_no_researcher(member):
    made = member.ok("POST", "projects/", name="Tea")

    assert (made["agents"], made["members"], made["admins"]) == (
        ["assistant"],
        [member.email],
        [member.email],
    )


def test_researcher_answers_only_while_a_project_admin_has_added_it(member):
    project = Project(member, agents=["assistant"])
    messages = f"conversations/{project.conversation}/messages/"

    refused = member.request("POST", messages, text="@researcher tea?")
    assert refused.status_code == 400 and "not in this project" in refused.text
    member.ok("PATCH", project.api, agents=["researcher"])
    assert project.ask("@researcher tea?")["sources"]
    member.ok("PATCH", project.api, agents=[])
    assert member.request("POST", messages, text="@researcher tea?").status_code == 400


@pytest.mark.parametrize("method", ["PATCH", "DELETE"])
def test_only_a_project_admin_changes_it(project, member, method):
    assert member.request(method, project.api, name="Mine").status_code == 403


def test_outsiders_find_nothing_of_a_project(project, org, new_org, model):
    project.put("a.md", "Secret")
    model.will(search(), write("a.md", "New"), "Done.")
    reply = project.ask()
    approval = reply["approvals"][0]
    calls = [
        ("GET", project.api),
        ("GET", f"{project.api}files/"),
        *((method, project.file("a.md")) for method in ("GET", "PUT", "DELETE")),
        ("GET", f"conversations/{project.conversation}/messages/"),
        ("POST", f"replies/{reply['id']}/save/"),
        ("GET", f"approvals/{approval}/"),
        ("POST", f"approvals/{approval}/approve/"),
    ]
    pages = [project.page + each for each in ("", "files/", "settings/", "file/a.md", "history/a.md")]
    pages += [f"{project.page}edit/a.md", f"/inbox/{approval}/", f"/c/{project.conversation}/changes/"]

    for outsider in (org.add("admin"), new_org().admin):
        assert {outsider.request(*each, content="x", path="b").status_code for each in calls} == {404}
        assert {outsider.pages().get(each).status_code for each in pages} == {404}
        assert outsider.ok("GET", "approvals/")["results"] == []


@pytest.mark.parametrize(
    "fields, words",
    [
        ({"members": ["nobody@else.example"]}, "not a member of your organization"),
        ({"agents": ["ghost"]}, "no agent called ghost"),
        ({"admins": []}, "needs an admin"),
        ({"name": " "}, "blank"),
    ],
)
def test_bad_settings_are_named(project, admin, fields, words):
    response = admin.request("PATCH", project.api, **fields)

    assert response.status_code == 400 and words in response.text


def test_last_admin_cannot_leave_but_a_member_can(project, admin, member):
    for person in (admin, member):
        person.pages().post(f"{project.page}leave/")

    assert admin.ok("GET", project.api)["members"] == [admin.email]


def test_deleting_a_project_takes_its_conversations_and_approvals(project, admin, model):
    model.will(search(), write("a.md", "New"), "Done.")
    project.ask()

    admin.ok("DELETE", project.api)

    assert admin.request("GET", f"conversations/{project.conversation}/").status_code == 404
    assert admin.ok("GET", "approvals/")["results"] == []


def test_people_write_to_each_other_without_an_agent(project, admin, member, model):
    assert member.send("Lunch?", project.conversation, agent=None) is None

    shown = admin.ok("GET", f"conversations/{project.conversation}/messages/")["results"]
    assert [each["text"] for each in shown] == ["Lunch?"] and model.requests == []


def test_open_page_is_told_of_another_persons_message(project, admin, member):
    cookie = {"Cookie": f"sessionid={admin.pages().session.session_key}"}
    with http.stream("GET", f"{admin.server}/c/{project.conversation}/changes/", headers=cookie) as stream:
        data = (line for line in stream.iter_lines() if line.startswith("data: "))
        next(data)
        sent = member.ok("POST", f"conversations/{project.conversation}/messages/", text="Hi", agent=None)

        assert next(data) == f"data: {sent['id']}"


def test_skills_go_with_the_agent_but_files_need_a_project(project, admin, model):
    model.will("In a project.", "On my own.")
    project.ask()
    admin.ask("@clerk hello")

    assert [offered(each) for each in model.requests] == [
        ["web_search", "search_files", "list_files", "read_file", "write_file", "delete_file"],
        ["web_search"],
    ]


def test_agent_loses_the_files_when_its_asker_is_removed(project, admin, member, model, gate):
    model.will([gate, write("a.md", "Late")], "Done.")
    reply = member.send("@clerk write", project.conversation)
    admin.ok("PATCH", project.api, members=[admin.email])
    gate.set()
    admin.wait(reply)

    assert project.contents() == {}


@pytest.mark.parametrize("size", [1, 5])
def test_larger_projects_cost_no_extra_queries(project, org, admin, model, queries, size):
    for number in range(size):
        Project(admin, org.add())
        project.put(f"folder{number}/a.md", "Text")
        project.put(f"{number}.md", "Text")
        project.put("a.md", f"Version {number}")
        model.will(search(), write(f"{number}.md", "New"), "Done.")
        project.ask()
    project.put("a.md", "Last")
    pages, inside = admin.pages(), project.page
    expected = {
        "/projects/": 11,
        inside: 13,
        f"{inside}settings/": 16,
        f"{inside}files/": 11,
        f"{inside}files/?sort=name": 11,
        f"{inside}files/?q=text": 13,
        f"{inside}file/a.md": 14,
        f"{inside}move/a.md": 13,
        f"{inside}history/a.md": 16,
        f"/c/{project.conversation}/": 24,
        "/inbox/": 17,
        "/api/v1/projects/": 4,
        f"/api/v1/{project.api}files/": 3,
        "/api/v1/approvals/": 4,
    }

    def cost(path):
        queries.clear()
        assert pages.get(path, headers=admin.headers).status_code == 200
        return len(queries)

    assert {path: cost(path) for path in expected} == expected
