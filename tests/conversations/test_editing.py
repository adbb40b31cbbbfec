"""An edited message is asked again, and the earlier version is kept."""

from tests.fakes.model import search
from tests.projects.helpers import with_clerk, write


def messages(person, chat):
    return person.ok("GET", f"conversations/{chat}/messages/")["results"]


def edit(person, chat, index, text):
    return person.request("POST", f"messages/{messages(person, chat)[index]['id']}/edit/", text=text)


def test_the_model_sees_only_the_new_version_and_the_reader_both(member, model):
    chat = member.conversation()
    model.will("One.", "Two.", "Three.", "Deux.")
    for text in ("@assistant First", "Second", "Third"):
        old = member.ask(text, chat)

    reply = member.wait(edit(member, chat, 1, "Seconde").json()["reply"])
    assert reply["agent"] == "assistant"
    assert [each["content"] for each in model.requests[-1]["messages"][1:]] == [
        "@assistant First",
        "One.",
        "Seconde",
    ]
    assert [bool(each["replaced_at"]) for each in messages(member, chat)] == [False, True, True, False]
    assert "Three." in member.page_of(reply)
    assert member.request("GET", f"conversations/{chat}/export/").text.count("(an earlier version)") == 2
    assert member.request("POST", f"replies/{old['id']}/retry/").status_code == 409
    assert edit(member, chat, 1, "Again").status_code == 409


def test_the_title_follows_unless_it_was_chosen(member, model):
    chat = member.conversation()
    member.ask("Teh tea", chat)
    member.wait(edit(member, chat, 0, "The tea").json()["reply"])
    assert member.ok("GET", f"conversations/{chat}/")["title"] == "The tea"

    member.ok("PATCH", f"conversations/{chat}/", title="Mine")
    member.wait(edit(member, chat, 1, "Coffee").json()["reply"])
    assert member.ok("GET", f"conversations/{chat}/")["title"] == "Mine"


def test_an_empty_edit_changes_nothing(member):
    chat = member.conversation()
    member.ask("Tea", chat)
    assert edit(member, chat, 0, " ").status_code == 400
    assert [bool(each["replaced_at"]) for each in messages(member, chat)] == [False]


def test_a_running_reply_is_stopped(member, model, gate):
    chat = member.conversation()
    model.will(["Half", gate], "Whole.")
    old = member.send("@assistant Tea", chat)
    member.first_text(old)
    new = edit(member, chat, 0, "Coffee").json()["reply"]
    assert (member.wait(old)["status"], member.wait(new)["text"]) == ("stopped", "Whole.")


def test_what_the_earlier_version_proposed_is_withdrawn(admin, model):
    project = with_clerk(admin)
    model.will(search(), write("a.md", "New"), "It waits.", "Nothing.")
    [approval] = project.ask()["approvals"]
    admin.wait(edit(admin, project.conversation, 0, "@clerk Never mind").json()["reply"])
    assert admin.request("POST", f"approvals/{approval}/approve/").status_code == 409


def test_nobody_edits_or_hides_a_colleagues_message(admin, member):
    project = admin.ok("POST", "projects/", name="Tea", members=[member.email])["id"]
    chat = admin.conversation(project=project)
    for person in (admin, member):
        person.send("Hello", chat, agent=None)

    assert edit(admin, chat, 1, "Mine").status_code == 403
    assert edit(admin, chat, 0, "Goodbye").status_code == 409
    assert edit(member, chat, 1, "Hi").json()["reply"] is None
