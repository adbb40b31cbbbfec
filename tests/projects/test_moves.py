from functools import partial

import pytest

from projects import moves
from projects.models import File
from tests.fakes.model import search
from tests.forms import Tab, browser_of
from tests.projects.helpers import Project, at_once, write


@pytest.fixture
def move(project, admin):
    return lambda path, to, **more: admin.request("POST", f"{project.api}move/", path=path, to=to, **more)


def permalink(org, path):
    with org.scope():
        return File.objects.get(path=path).permalink


def test_moved_file_keeps_its_history(project, admin, move):
    project.put("a.md", "One")
    project.put("a.md", "Two")

    [moved] = move("a.md", "notes/b.md", version=2).json()["files"]

    assert (moved["path"], moved["version"], project.contents()) == ("notes/b.md", 3, {"notes/b.md": "Two"})
    assert admin.pages().get(f"{project.page}file/notes/b.md?version=1&download").text == "One"
    assert "Moved from a.md to notes/b.md" in admin.pages().get(f"{project.page}history/notes/b.md").text


def test_folder_moves_with_all_below_it_and_nothing_else(project, move):
    for path in ("été/a.md", "été/sub/b.md", "été2/c.md", "Été/d.md"):
        project.put(path, "")

    move("été", "old/茶")

    assert set(project.contents()) == {"old/茶/a.md", "old/茶/sub/b.md", "été2/c.md", "Été/d.md"}


def test_permalink_opens_the_cited_version_after_a_move_and_a_new_file_at_the_path(org, project, admin, move):
    project.put("a.md", "Cited")
    link = permalink(org, "a.md")
    project.put("a.md", "Later")
    move("a.md", "b.md")
    project.put("a.md", "Another")

    assert admin.pages().get(f"{link}?version=1&download", follow=True).text == "Cited"


def test_permalink_is_for_the_projects_members_only(org, project, new_org):
    project.put("a.md", "Text")

    for outsider in (org.add("admin"), new_org().admin):
        assert outsider.pages().get(permalink(org, "a.md")).status_code == 404


def test_outsiders_cannot_move(org, project, new_org):
    project.put("a.md", "Text")

    for outsider in (org.add("admin"), new_org().admin):
        assert outsider.request("POST", f"{project.api}move/", path="a.md", to="b.md").status_code == 404


def test_move_leaves_another_projects_files_alone(project, admin, move):
    other = Project(admin)
    for each in (project, other):
        each.put("notes/a.md", "Text")

    move("notes", "old")

    assert other.contents() == {"notes/a.md": "Text"}


def test_old_address_leads_to_the_file_after_two_moves(project, admin, move):
    project.put("a.md", "Text")
    move("a.md", "b.md")
    move("b.md", "c.md")

    assert admin.pages().get(f"{project.page}file/a.md").url == f"{project.page}file/c.md"


def test_old_path_is_not_listed_as_deleted(project, admin, move):
    project.put("a.md", "Text")
    move("a.md", "b.md")

    assert "No such files" in admin.pages().get(f"{project.page}files/?deleted").text


def test_file_can_be_moved_back(project, move):
    project.put("a.md", "Text")
    move("a.md", "b.md")

    assert move("b.md", "a.md").is_success and project.contents() == {"a.md": "Text"}


@pytest.mark.parametrize(
    "path, to, status, words",
    [
        ("a.md", "notes/b.md", 409, "notes/b.md exists already"),
        ("more", "notes", 409, "notes/b.md exists already"),
        ("a.md", "notes", 400, "notes is a folder"),
        ("notes", "a.md", 400, "a.md is a file"),
        ("notes", "notes/old", 400, "into itself"),
        ("a.md", "../a.md", 400, ". or .."),
        ("notes", "n" * 252, 400, "longer than 255"),
        ("gone.md", "c.md", 404, "no such file"),
    ],
)
def test_clash_moves_nothing_and_says_why(project, move, path, to, status, words):
    before = dict.fromkeys(["a.md", "notes/b.md", "more/a.md", "more/b.md"], "")
    for each in before:
        project.put(each, "")

    refused = move(path, to)

    assert refused.status_code == status and words in refused.text and project.contents() == before


def test_too_large_a_folder_is_refused(project, move, monkeypatch):
    monkeypatch.setattr(moves, "MAX_MEGABYTES", 0)
    project.put("notes/a.md", "Text")

    assert "in parts" in move("notes", "old").text


def test_deleted_file_at_the_new_path_keeps_its_history(project, admin, move):
    project.put("b.md", "Deleted")
    admin.ok("DELETE", project.file("b.md"))
    project.put("a.md", "Moved")

    move("a.md", "b.md")

    assert project.contents() == {"b.md": "Moved"}
    assert admin.pages().get(f"{project.page}file/b (deleted).md?version=1&download").text == "Deleted"
    assert admin.pages().get(f"{project.page}history/b.md").status_code == 200


def test_stale_version_moves_nothing(project, move):
    project.put("a.md", "One")
    project.put("a.md", "Two")

    assert move("a.md", "b.md", version=1).status_code == 409


def test_of_moves_at_once_exactly_one_wins(project, move):
    project.put("a.md", "Text")

    answers = at_once(*(partial(move, "a.md", f"{n}.md", version=1) for n in range(4)))

    assert sorted(each.status_code for each in answers) == [200, 409, 409, 409]
    assert len(project.contents()) == 1


def test_stale_save_cannot_overwrite_the_file_that_took_the_path(project, admin, move):
    project.put("a.md", "First")
    move("a.md", "b.md")
    project.put("a.md", "Second")

    assert admin.request("PUT", project.file("a.md"), content="Stale", version=1).status_code == 409


def test_editor_that_was_open_during_a_move_keeps_its_text_and_saves_to_the_new_path(project, member, move):
    project.put("a.md", "Start")
    tab = Tab(browser_of(member), f"{project.page}edit/a.md")
    move("a.md", "b.md")

    refused = tab.form("content").send(content="Mine")
    assert refused.status_code == 409 and "Renamed from a.md to b.md" in refused.text
    Tab(tab.browser, response=refused).form("content").send()
    assert project.contents() == {"b.md": "Mine"}


@pytest.mark.parametrize("path, after", [("notes/a.md", "notes/new"), ("notes", "new/a.md")])
def test_double_click_is_one_move_and_no_error(project, member, path, after):
    project.put("notes/a.md", "Text")
    form = Tab(browser_of(member), f"{project.page}move/{path}").form("folder")

    first, second = form.send(name="new"), form.send(name="new")

    assert first.headers["Location"] == second.headers["Location"]
    assert project.get(after)["version"] == 2


def test_stale_tab_is_told_that_the_file_was_moved(project, member, move):
    project.put("a.md", "Text")
    form = Tab(browser_of(member), f"{project.page}move/a.md").form("folder")
    move("a.md", "b.md")

    assert "a.md has been moved or deleted since" in form.submit(name="c.md").text
    assert project.contents() == {"b.md": "Text"}


def test_page_keeps_what_was_typed_after_a_clash(project, member):
    project.put("a.md", "")
    project.put("b.md", "")

    page = Tab(browser_of(member), f"{project.page}move/a.md").form("folder").submit(name="b.md").text

    assert "b.md exists already" in page and 'value="b.md"' in page


def test_move_withdraws_a_waiting_change(project, admin, model, move):
    project.put("a.md", "Start")
    model.will(search(), write("a.md", "Held"), "It waits.")
    [approval] = project.ask()["approvals"]

    move("a.md", "b.md")

    assert admin.request("POST", f"approvals/{approval}/approve/").status_code == 409
    assert project.contents() == {"b.md": "Start"}


def test_text_from_the_web_stays_marked(project, admin, model, move):
    model.will(search(), write("a.md", "Held"), "It waits.")
    admin.ok("POST", f"approvals/{project.ask()['approvals'][0]}/approve/")

    move("a.md", "b.md")

    assert project.get("b.md")["from_web"]


def test_project_with_moved_files_can_be_deleted(org, project, admin, move):
    for number in range(4):
        project.put(f"notes/{number}.md", "Text")
    move("notes", "old")

    admin.ok("DELETE", project.api)

    with org.scope():
        assert not File.objects.exists()


@pytest.mark.parametrize("size", [1, 20])
def test_larger_folder_costs_no_extra_queries(project, move, queries, size):
    for number in range(size):
        project.put(f"notes/{number}.md", "Text")
    queries.clear()

    assert move("notes", "old").is_success and len(queries) == 14
