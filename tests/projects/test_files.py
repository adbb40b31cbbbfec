from functools import partial

import pytest

from projects import files
from tests.fakes.model import call
from tests.people import eventually
from tests.projects.helpers import at_once, delete, read, write


def test_every_version_is_kept_and_can_be_compared_downloaded_and_restored(project, admin):
    project.put("notes/a b#1?.md", "one\n")
    project.put("notes/a b#1?.md", "two\n")
    pages, name = admin.pages(), "notes/a%20b%231%3F.md"

    assert '<span class="removed">-one\n' in pages.get(f"{project.page}history/{name}").text
    download = pages.get(f"{project.page}file/{name}?version=1&download")
    assert download.text == "one\n" and download["Content-Disposition"].startswith("attachment")
    pages.post(f"{project.page}change/{name}", {"restore": 1, "base": 2})
    assert project.get("notes/a b#1?.md") == {
        "path": "notes/a b#1?.md",
        "content": "one\n",
        "version": 3,
        "from_web": False,
        "unread": "",
        "page": f"{project.page}file/{name}",
    }


def test_deleted_file_is_listed_apart_and_can_be_brought_back(project, admin):
    project.put("notes/a.md", "one")
    admin.ok("DELETE", project.file("notes/a.md"))
    pages = admin.pages()

    assert project.contents() == {}
    assert f"{project.page}file/notes/a.md" in pages.get(f"{project.page}files/?deleted&in=notes").text
    pages.post(f"{project.page}change/notes/a.md", {"restore": 1, "base": 0})
    assert project.contents() == {"notes/a.md": "one"}


def test_files_are_found_by_name_in_any_case(project, admin):
    project.put("trips/Été.md", "")
    project.put("trips/winter.md", "")

    page = admin.pages().get(f"{project.page}files/", {"q": "été"}).text
    assert "trips/Été.md" in page and "winter" not in page


@pytest.mark.parametrize("version", [0, 1])
def test_of_saves_from_one_version_exactly_one_wins(project, admin, member, version):
    if version:
        project.put("a.md", "Start")
    save = partial(member.request, "PUT", project.file("a.md"), version=version)

    answers = at_once(*(partial(save, content=f"Text {n}") for n in range(6)))

    assert sorted(each.status_code for each in answers) == [200] + [409] * 5
    assert project.get("a.md") == next(each.json() for each in answers if each.is_success)


def test_saves_without_a_version_all_enter_the_history(project, admin):
    saved = at_once(*(partial(project.put, "a.md", f"Text {n}") for n in range(6)))

    assert sorted(each["version"] for each in saved) == [1, 2, 3, 4, 5, 6]
    for each in saved:
        kept = admin.pages().get(f"{project.page}file/a.md?download&version={each['version']}")
        assert kept.text == each["content"]


def test_editor_keeps_my_text_and_shows_theirs_when_both_saved(project, member):
    project.put("a.md", "Start")
    project.put("a.md", "Theirs")
    pages, editor = member.pages(), f"{project.page}edit/a.md"

    refused = pages.post(editor, {"content": "Mine", "version": 1})
    assert refused.status_code == 409 and "-Theirs" in refused.text and "Mine</textarea>" in refused.text
    assert 'name="version" value="2"' in refused.text and project.contents() == {"a.md": "Theirs"}
    pages.post(editor, {"content": "Mine", "version": 2})
    assert project.contents() == {"a.md": "Mine"}


@pytest.mark.parametrize("page, version", [("new-file/", 0), ("edit/a.md", 1)])
def test_double_click_on_save_is_one_save(project, member, page, version):
    if version:
        project.put("a.md", "Start")
    form = {"path": "a.md", "content": "Mine", "version": version}

    assert [member.pages().post(project.page + page, form).status_code for _ in range(2)] == [302, 302]
    assert project.get("a.md")["version"] == version + 1


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_editor_keeps_the_files_line_ends(project, member, end):
    project.put("a.md", f"one{end}")

    member.pages().post(f"{project.page}edit/a.md", {"content": "one\r\ntwo\r\n", "version": 1})

    assert project.contents() == {"a.md": f"one{end}two{end}"}


@pytest.mark.parametrize(
    "path, words",
    [
        ("../a.md", ". or .."),
        ("/a.md", "starts or ends with /"),
        ("a//b.md", "two in a row"),
        ("a\\b.md", "separated by /"),
        ("a /b.md", "with a space"),
        ("a\u202e.md", "invisible"),
        ("a" * 256, "longer than 255"),
        ("a/" * 20 + "b", "20 folders deep"),
        ("notes", "is a folder"),
        ("notes/plan.md/more.md", "is a file"),
    ],
)
def test_odd_path_gets_a_clear_error(project, member, path, words):
    project.put("notes/plan.md", "")

    page = member.pages().post(f"{project.page}new-file/", {"path": path, "version": 0})

    assert words in page.text and list(project.contents()) == ["notes/plan.md"]


def test_file_can_be_one_megabyte_counted_in_bytes(project, member):
    project.put("a.md", "é" * 2**19)

    refused = member.request("PUT", project.file("a.md"), content="é" * 2**19 + ".")
    assert refused.status_code == 400 and "1 MB" in refused.text


def test_limit_on_files_is_exact_under_concurrent_saves(project, member, monkeypatch):
    monkeypatch.setattr(files, "MAX_FILES", 3)

    answers = at_once(*(partial(member.request, "PUT", project.file(f"{n}"), content="") for n in range(6)))

    assert sorted(each.status_code for each in answers) == [200] * 3 + [400] * 3
    assert project.put(min(project.contents()), "Still editable")["version"] == 2


def test_assistant_lists_reads_writes_and_deletes(project, model):
    project.put("old.md", "Old")
    model.will([call("list_files"), read("old.md")], [write("new.md", "New"), delete("old.md")], "Done.")

    project.ask("@assistant tidy up")

    assert model.tool_results[:2] == [
        {"files": ["old.md"]},
        {"path": "old.md", "content": "Old", "number": 1},
    ]
    assert project.contents() == {"new.md": "New"}


def test_agent_cannot_overwrite_a_file_that_it_has_read_only_in_part(project, model):
    project.put("a.md", "word " * 20_000)
    model.will(read("a.md"), write("a.md", "Short"), "Done.")

    project.ask()

    assert model.tool_results[1]["error"] == "partly_read" and project.get("a.md")["version"] == 1


@pytest.mark.parametrize("method", ["PUT", "DELETE"])
def test_agent_has_to_read_again_what_a_person_changed_meanwhile(project, admin, model, gate, method):
    project.put("a.md", "Start")
    model.will(read("a.md"), [gate, write("a.md", "Stale")], read("a.md"), write("a.md", "Fresh"), "Done.")
    reply = admin.send("@clerk edit", project.conversation)
    eventually(lambda: len(model.requests) == 2)

    admin.ok(method, project.file("a.md"), content="Theirs")
    gate.set()
    admin.wait(reply)

    assert model.tool_results[1]["error"] == "file_changed"
    assert project.contents() == {"a.md": "Fresh"} and project.get("a.md")["version"] == 3
