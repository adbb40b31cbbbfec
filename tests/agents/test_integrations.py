import json
from functools import partial

import httpx
import pytest

from agents.integrations import client
from agents.models import Integration
from orgs.models import StoredKey
from tests.fakes import mcp_server
from tests.fakes.model import call, chunk, offered
from tests.people import eventually, http
from tests.projects.helpers import at_once

crm = mcp_server.crm

TOKEN = "crm-secret-token"


@pytest.fixture
def clerk(admin, crm):
    """Asks an agent that has the integration, which wants a token."""
    crm.token = TOKEN
    mcp_server.connect(admin, crm, token=TOKEN)
    admin.ok("POST", "agents/", handle="clerk", name="Clerk", integrations=["crm"])
    return partial(admin.ask, "@clerk go")


@pytest.fixture
def hold(admin, model, clerk):
    """Makes the call in a conversation that holds web text. Returns the approval's and messages' paths."""

    def propose(step):
        conversation = admin.conversation()
        admin.ask(conversation=conversation)
        model.will(step, "It waits.")
        [approval] = clerk(conversation)["approvals"]
        return f"approvals/{approval}/", f"conversations/{conversation}/messages/"

    return propose


@pytest.fixture
def settings_page(org, clerk):
    with org.scope():
        return f"/admin/integrations/{Integration.objects.get().id}/"


def test_agent_calls_a_tool_under_the_integrations_name(clerk, model):
    model.will(call("crm__lookup", name="Ada"), "Done.")

    clerk()

    assert offered(model.requests[0])[:2] == ["crm__lookup", "crm__create"]
    assert model.tool_results == [{"result": "Ada is a customer."}]


def test_agent_that_was_not_given_it_cannot_call_it(admin, clerk, model, crm):
    model.will(call("crm__create", name="Ada"), "Done.")

    admin.ask("@assistant go")

    assert "unknown_tool" in model.requests[1]["messages"][-1]["content"] and crm.calls == []


def test_token_is_encrypted_and_never_shown(org, admin, settings_page):
    with org.scope():
        stored = list(StoredKey.objects.values())
    page = admin.pages().get(settings_page).text

    assert stored and "Finds a customer." in page
    assert TOKEN not in f"{stored}{page}{admin.ok('GET', 'integrations/')}"


def test_only_admins_manage_integrations(org, clerk, crm, settings_page):
    author = org.add("author")
    calls = [("GET", ""), ("POST", ""), ("GET", "crm/"), ("PATCH", "crm/"), ("DELETE", "crm/")]

    assert {author.request(method, f"integrations/{rest}").status_code for method, rest in calls} == {403}
    assert author.pages().get(settings_page).status_code != 200


@pytest.mark.parametrize(
    "fields, words",
    [
        ({"name": "crm"}, "already an integration"),
        ({"name": "a__b"}, "letters and digits"),
        ({"url": "not an address"}, "http(s) address"),
        ({"token": "two\nlines é"}, "key"),
    ],
)
def test_bad_integration_is_refused_by_name(admin, clerk, crm, fields, words):
    refused = admin.request("POST", "integrations/", **{"name": "other", "url": crm.url} | fields)

    assert refused.status_code == 400 and words in refused.text
    assert len(admin.ok("GET", "integrations/")["results"]) == 1


@pytest.mark.parametrize("form", [{"do": "mark", "read_only": "gone"}, {"token": "two words é"}])
def test_settings_page_explains_a_refusal(admin, settings_page, form):
    page = admin.pages().post(settings_page, form, follow=True)

    assert [each.level_tag for each in page.context["messages"]] == ["error"]


def test_private_address_is_checked_when_added_and_at_every_call(admin, clerk, crm, model, settings):
    settings.OUTBOUND_PRIVATE_HOSTS = []
    model.will(call("crm__create", name="Ada"), "Done.")

    refused = admin.request("POST", "integrations/", name="other", url=crm.url)
    clerk()

    assert refused.status_code == 400 and "Only the operator can allow it" in refused.text
    assert "private network" in model.tool_results[0]["detail"] and crm.calls == []


def test_redirect_to_another_server_is_not_followed(clerk, crm, model, brave):
    crm.moved_to = f"{brave.url}/res/v1/web/search"
    model.will(call("crm__lookup", name="Ada"), "Done.")

    clerk()

    assert model.tool_results[0]["error"] == "integration_error" and brave.requests == []


@pytest.mark.parametrize(
    "trouble, words",
    [("slow", "did not answer"), ("broken", "ledger is locked"), ("token", "token"), ("dead", "be reached")],
)
def test_failing_integration_gives_an_error_and_the_reply_goes_on(
    org, clerk, crm, model, settings, dead_url, monkeypatch, trouble, words
):
    if trouble == "slow":
        monkeypatch.setattr(client, "DEADLINE", 0.5)
    if trouble == "token":
        crm.token = "changed"
    if trouble == "dead":
        settings.OUTBOUND_PRIVATE_HOSTS = [dead_url.removeprefix("http://")]
        with org.scope():
            Integration.objects.update(url=dead_url)
    model.will(call("crm__broken" if trouble == "broken" else "crm__slow"), "It failed.")

    assert clerk()["status"] == "done" and words in model.tool_results[0]["detail"]


def test_server_that_is_down_is_added_with_its_problem(admin, settings, dead_url):
    settings.OUTBOUND_PRIVATE_HOSTS = [dead_url.removeprefix("http://")]

    added = admin.ok("POST", "integrations/", name="crm", url=dead_url)

    assert added["tools"] == [] and "could not be reached" in added["problem"]


def test_long_result_is_cut(clerk, model):
    model.will(call("crm__long"), "Done.")

    clerk()

    assert model.tool_results == [{"result": "x" * 20_000 + "\n[Cut at 20,000 characters.]"}]


def test_tool_that_changed_is_no_longer_read_only(org, admin, clerk):
    assert admin.ok("PATCH", "integrations/crm/")["read_only_tools"] == ["lookup"]
    with org.scope():
        tools = Integration.objects.get().tools
        Integration.objects.update(tools=[each | {"description": "As it was."} for each in tools])

    assert admin.ok("PATCH", "integrations/crm/")["read_only_tools"] == []


def test_waiting_call_runs_once_and_its_outcome_joins_the_conversation(admin, crm, hold):
    approval, messages = hold([call("crm__create", name="Ada\u200b")] * 2)
    assert admin.ok("GET", approval)["arguments"] == {"name": "Ada\u200b"} and crm.calls == []

    answers = at_once(*[partial(admin.request, "POST", f"{approval}approve/")] * 4)

    assert sorted(each.status_code for each in answers) == [200, 409, 409, 409]
    assert crm.calls == [("create", "Ada\u200b")]
    assert admin.request("GET", messages).text.count("It answered: Created Ada") == 1


def test_rejected_call_never_runs(admin, crm, hold):
    approval, _ = hold(call("crm__create", name="Ada"))

    admin.ok("POST", f"{approval}reject/")

    assert admin.request("POST", f"{approval}approve/").status_code == 409 and crm.calls == []


def test_outcome_is_kept_when_the_approver_closes_the_page(admin, crm, hold):
    approval, _ = hold(call("crm__slow"))

    with pytest.raises(httpx.ReadTimeout):
        http.post(f"{admin.server}/api/v1/{approval}approve/", headers=admin.headers, timeout=0.5)
    eventually(lambda: crm.calls and admin.ok("GET", approval))
    crm.may_answer.set()

    assert eventually(lambda: admin.ok("GET", approval)["outcome"]) == "It answered: Done."


@pytest.mark.parametrize(
    ("method", "path", "fields"),
    [
        ("DELETE", "integrations/crm/", {}),
        ("PATCH", "agents/clerk/", {"integrations": []}),
        ("PATCH", "agents/clerk/", {"archived": True}),
    ],
)
def test_a6_a_waiting_call_is_withdrawn_once_the_agent_may_not_make_it(
    admin, crm, hold, method, path, fields
):
    approval, messages = hold(call("crm__create", name="Ada"))
    admin.ok(method, path, **fields)

    refused = admin.request("POST", f"{approval}approve/")

    assert refused.status_code == 409 and "withdrawn" in refused.text and crm.calls == []
    assert admin.ok("GET", approval)["status"] == "expired"
    assert not any(message["is_report"] for message in admin.ok("GET", messages)["results"])


def test_a6_a_running_reply_cannot_call_what_was_taken_off_its_agent(admin, crm, clerk, model, gate):
    model.will(["Calling.", gate, call("crm__create", name="Ada")], "Done.")
    reply = admin.send("@clerk go")
    admin.first_text(reply)
    admin.ok("PATCH", "agents/clerk/", integrations=[])
    gate.set()

    admin.wait(reply)

    assert crm.calls == []


def test_c7_a_waiting_call_survives_a_change_of_handle(admin, crm, hold):
    approval, _ = hold(call("crm__create", name="Ada"))
    admin.ok("PATCH", "agents/clerk/", handle="scribe")

    admin.ok("POST", f"{approval}approve/")

    assert len(crm.calls) == 1


def test_a7_retry_withdraws_the_earlier_attempts_calls(admin, crm, hold, model):
    old, _ = hold(call("crm__create", name="Ada"))
    model.will(call("crm__create", name="Ada"), "It waits again.")
    retry = admin.ok("POST", f"replies/{admin.ok('GET', old)['reply']}/retry/")
    [new] = admin.wait(retry["reply"])["approvals"]

    answers = [admin.request("POST", f"{each}approve/").status_code for each in (old, f"approvals/{new}/")]

    assert answers == [409, 200] and len(crm.calls) == 1


def test_number_too_large_for_json_does_not_break_the_inbox(admin, hold):
    function = {"name": "crm__create", "arguments": '{"name": 1e999}'}
    hold([chunk({"tool_calls": [{"index": 0, "id": "1", "function": function}]}, "tool_calls")])

    assert json.dumps(admin.ok("GET", "approvals/")["results"][0]["arguments"]) == '{"name": null}'
