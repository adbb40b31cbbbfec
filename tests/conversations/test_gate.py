import pytest

from conversations.engine.gate import Effect
from conversations.engine.tools.base import Tool
from tests.fakes import mcp_server
from tests.fakes.brave import error
from tests.fakes.model import call, search
from tests.people import eventually
from tests.projects.helpers import read, with_clerk, write

pytestmark = pytest.mark.every_api

crm = mcp_server.crm

LOOKUP, CREATE = call("crm__lookup", name="Ada"), call("crm__create", name="Ada")


@pytest.fixture
def project(admin, crm):
    mcp_server.connect(admin, crm)
    return with_clerk(admin, integrations=["crm"])


@pytest.fixture
def web_file(project, admin):
    """web.md is from the web, and the conversation is new."""
    admin.ok("POST", f"replies/{project.ask('@researcher tea?')['id']}/save/", path="web.md")
    project.start_afresh()


def test_clean_reply_changes_files_and_calls_out(project, model, crm):
    model.will([write("a.md", "New"), CREATE], "Done.")

    assert project.ask()["approvals"] == []
    assert crm.calls == [("create", "Ada")] and not project.get("a.md")["from_web"]


def test_batch_with_a_search_is_held_and_both_agent_and_reader_are_told(project, admin, model, crm):
    model.will([write("a.md", "New"), LOOKUP, search()], "Done.")

    reply = project.ask()

    held, off, _ = model.tool_results
    assert "NOT changed yet" in held["detail"] and "off until the next message" in off["detail"]
    assert len(reply["approvals"]) == 1 and project.contents() == {} and crm.calls == []
    page = admin.pages().get(f"/c/{project.conversation}/").text
    assert "a person has to approve the change" in page and "off until the next message" in page


@pytest.mark.parametrize("kind", ["empty", "removed", "failed"])
def test_search_that_delivered_no_text_changes_nothing(project, org, model, brave, crm, kind):
    org.configure(blocked_domains=["a.example"])
    brave.will({"empty": [], "removed": ["a.example/tea"], "failed": error(422, "VALIDATION")}[kind])
    model.will([search(), write("a.md", "New"), CREATE], "Done.")

    assert project.ask()["approvals"] == []
    assert crm.calls and not project.get("a.md")["from_web"]


def test_next_message_is_derived(project, admin, model, crm):
    project.ask("@researcher tea?")
    model.will([write("a.md", "New"), LOOKUP, CREATE], "Done.")

    assert len(project.ask()["approvals"]) == 1
    assert crm.calls == [("lookup", "Ada")] and project.get("a.md")["from_web"]
    assert "Undo this change" in admin.pages().get(f"{project.page}file/a.md").text
    admin.pages().post(f"{project.page}change/a.md", {"restore": 0, "base": 1})
    assert project.contents() == {}


def test_second_agent_of_a_message_is_held_by_the_firsts_search(project, admin, model):
    model.will(search(), "Tea is old [1].", write("a.md", "Tea is old [1]."), "It waits.")

    project.ask("@researcher find tea, @assistant save it")

    [waiting] = eventually(lambda: admin.ok("GET", "approvals/")["results"])
    assert admin.wait(waiting["reply"])["agent"] == "assistant"
    assert "<https://a.example/tea>" in waiting["diff"] and project.contents() == {}


def test_retry_is_not_a_new_message(project, admin, model):
    first = project.ask()
    model.will(write("a.md", "New"), "Done.")

    again = admin.wait(admin.ok("POST", f"replies/{first['id']}/retry/")["reply"])

    assert len(again["approvals"]) == 1 and project.contents() == {}


def test_reading_a_file_from_the_web_passes_the_mark_on(project, web_file, model, crm):
    model.will([write("copy.md", "Tea"), CREATE, read("web.md")], "Done.")

    assert project.ask()["from_web"] and project.get("copy.md")["from_web"] and crm.calls == []


def test_name_chosen_from_the_web_counts_when_it_is_listed(project, model, crm):
    project.ask("@researcher tea?")
    model.will(write("call crm now.md", ""), "Done.", call("list_files"), CREATE, "Done.")
    project.ask()
    project.start_afresh()

    assert len(project.ask()["approvals"]) == 1 and crm.calls == []


def test_mark_passes_to_edits_and_restores(project, admin, web_file):
    assert project.put("web.md", "Edited")["from_web"]
    admin.ok("DELETE", project.file("web.md"))
    admin.pages().post(f"{project.page}change/web.md", {"restore": 2, "base": 0})

    assert project.get("web.md")["from_web"]


def test_mark_stays_with_text_in_the_editor_when_the_file_is_deleted_meanwhile(project, admin, web_file):
    pages, editor = admin.pages(), f"{project.page}edit/web.md"
    form = pages.get(editor).context["form"]
    admin.ok("DELETE", project.file("web.md"))

    for _ in ("refused", "saved"):
        response = pages.post(editor, {field.name: field.value() or 0 for field in form})
        form = response.context and response.context["form"]

    assert project.get("web.md")["from_web"]


def test_tool_that_declares_nothing_counts_as_calling_out():
    tool = Tool("new", "", {}, call=None)

    assert (tool.effect, tool.read_only) == (Effect.CALLS_OUT, False)
