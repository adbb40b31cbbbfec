"""What is deleted is gone from the database's files, and no transaction is long."""

import sqlite3

import pytest

from agents.models import Document, Passage
from projects.models import File
from tests.authoring import indexed
from tests.forms import Tab, browser_of
from tests.people import eventually
from tests.projects.helpers import Project

SECRET = "zugzwang"


def test_d1_deleted_text_is_in_no_file_and_no_backup(installation, model):
    installation.use(model=model)
    installation.ok("migrate")
    installation.ok("create_org", "acme", "--plan", "business", "--admin", "dana@acme.example")
    dana = installation.person(installation.start("serve"), "acme", "dana@acme.example")
    text, conversation = f"The {SECRET} merger is off. " * 1500, dana.conversation()
    model.will(text)
    dana.ask(text, conversation)
    project = dana.ok("POST", "projects/", name="Tea")["id"]
    dana.ok("PUT", f"projects/{project}/files/a.md", content=text)
    dana.ok("POST", "agents/", handle="support", name="Support")
    dana.ok("POST", "agents/support/knowledge/", title="Plans", text=text)
    indexed(dana, "support")

    def holders():
        return [
            each.name for each in installation.home.glob("*.sqlite3*") if SECRET.encode() in each.read_bytes()
        ]

    assert holders()
    for path in (f"conversations/{conversation}/", f"projects/{project}/", "agents/support/"):
        dana.ok("DELETE", path)

    eventually(lambda: not holders())
    with sqlite3.connect(installation.home / "citewell.sqlite3") as live:
        live.backup(sqlite3.connect(installation.home / "backup.sqlite3"))
    assert not holders()


@pytest.mark.parametrize("what", ["agent", "entry"])
def test_e3_large_knowledge_is_written_and_deleted_in_batches(org, agent, monkeypatch, queries, what):
    entry = agent.teach("Big", "".join(f"Tea number {n} is hot. " * 40 + "\n\n" for n in range(600)))
    count = agent.indexed()["Big"]["passage_count"]
    inserts = [sql for sql in queries if sql.startswith('INSERT INTO "agents_passage"')]

    agent.author.ok("DELETE", "agents/support/" + (f"knowledge/{entry['id']}/" if what == "entry" else ""))

    with org.scope():
        eventually(lambda: not (Passage.objects.exists() or Document.objects.exists()))
    deletes = [sql for sql in queries if sql.startswith('DELETE FROM "agents_passage"')]
    assert count > 500 and len(inserts) >= count / 100 and len(deletes) > 3


@pytest.mark.parametrize("what", ["project", "organization"])
def test_an_interrupted_deletion_can_be_repeated(org, admin, monkeypatch, what):
    project = Project(admin)
    for number in range(5):
        project.put(f"{number}.md", "Text")

    def delete():
        if what == "project":
            return admin.request("DELETE", project.api)
        return Tab(browser_of(admin), "/admin/data/").form("slug").send(slug=org.slug)

    with monkeypatch.context() as patched:
        patched.setattr("core.erasing.let_others_write", lambda: 1 / 0)
        assert delete().status_code == 500
    assert delete().status_code in (204, 302)
    with org.scope():
        assert not File.objects.exists()
