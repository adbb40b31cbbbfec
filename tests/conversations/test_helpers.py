import json

import pytest

from tests.fakes.model import offered, search
from tests.people import cited, codes
from tests.projects.helpers import Project, ask_agent, write

pytestmark = pytest.mark.every_api


@pytest.fixture
def agent(admin):
    return lambda handle, **fields: admin.ok("POST", "agents/", handle=handle, name=handle, **fields)


def results_of(request):
    return [json.loads(each["content"]) for each in request["messages"] if each["role"] == "tool"]


def test_caller_cites_what_its_helper_found(admin, agent, model):
    agent("boss", helpers=["researcher"])
    model.will(ask_agent("researcher"), search(), "Tea is old [2].", "It is old [2].")

    reply = admin.ask("@boss tea?")

    assert offered(model.requests[0]) == ["ask_agent"] and "web_search" in offered(model.requests[1])
    assert model.tool_results[0]["answer"] == "Tea is old [2]."
    assert (reply["text"], cited(reply)) == ("It is old [1].", ["b.example/tea"])


def test_only_listed_helpers_can_be_asked(admin, agent, model):
    agent("boss", helpers=["assistant"])
    model.will(ask_agent("researcher"), "No.")

    admin.ask("@boss tea?")

    assert model.tool_results[0]["error"] == "unknown_agent"


def test_helper_cannot_ask_its_caller(admin, agent, model):
    agent("one")
    agent("two", helpers=["one"])
    admin.ok("PATCH", "agents/one/", helpers=["two"])
    model.will(ask_agent("two"), ask_agent("one"), "I cannot.", "Done.")

    assert admin.ask("@one go")["text"] == "Done."
    assert '"error": "unknown_tool"' in model.requests[2]["messages"][-1]["content"]


def test_helpers_go_two_deep(admin, agent, model):
    for handle, helper in [("c", "assistant"), ("b", "c"), ("a", "b")]:
        agent(handle, helpers=[helper])
    model.will(ask_agent("b"), ask_agent("c"), "C.", "B.", "A.")

    admin.ask("@a go")

    assert [offered(each) for each in model.requests[:3]] == [["ask_agent"], ["ask_agent"], []]


def test_helpers_are_asked_ten_times_a_message(admin, agent, model):
    agent("boss", helpers=["assistant"])
    model.will([ask_agent("assistant")] * 11)

    admin.ask("@boss go")

    assert [each.get("error") for each in model.tool_results] == [None] * 10 + ["helper_limit"]


def test_helper_obeys_its_own_and_its_callers_lists_and_limits(admin, agent, model, brave):
    agent("scout", skills=["web_search"], never_domains=["a.example"])
    agent("boss", helpers=["scout"], never_domains=["b.example"], max_results=1, max_searches=1)
    brave.will([f"{name}.example/tea" for name in "abcd"])
    model.will(ask_agent("scout"), search(), search("more"), "Found.", "Done.")

    admin.ask("@boss tea?")

    first, second = results_of(model.requests[3])
    assert [each["site"] for each in first["results"]] == ["c.example"] and second["error"] == "reply_limit"


def test_ten_searches_are_shared_both_ways(admin, org, agent, model):
    agent("boss", skills=["web_search"], helpers=["researcher"])
    four = [search(f"tea {n}") for n in range(4)]
    model.will(four, ask_agent("researcher"), four, "Found.", four, "Done.")

    assert codes(admin.ask("@boss tea?")) == ["reply_limit"] and org.used == 10


@pytest.mark.parametrize(
    "steps",
    [
        [ask_agent("researcher"), search(), "Found.", write("a.md", "New")],
        [search(), ask_agent("assistant"), write("a.md", "New"), "It waits."],
    ],
    ids=["up", "down"],
)
def test_gate_is_shared_both_ways(admin, agent, model, steps):
    agent("boss", skills=["web_search", "files"], helpers=["researcher", "assistant"])
    project = Project(admin, agents=["boss"])
    model.will(*steps, "Done.")

    assert len(project.ask("@boss go")["approvals"]) == 1 and project.contents() == {}


def test_helper_that_cannot_work_does_not_end_the_reply(admin, org, agent, model):
    org.configure(enabled=False)
    agent("boss", helpers=["researcher"])
    model.will(ask_agent("researcher"), "I could not search.")

    reply = admin.ask("@boss tea?")

    assert (reply["status"], codes(reply)) == ("done", ["search_off"])
