from datetime import UTC, datetime

import pytest
import time_machine

from tests.fakes.brave import page
from tests.fakes.model import CUT_SHORT, Call, call, chunk, offered, search
from tests.people import cited, codes

pytestmark = pytest.mark.every_api


def raw_call(arguments, **fields):
    name = {"name": "web_search"} if "id" in fields else {}
    return chunk({"tool_calls": [{"index": 0, "function": {**name, "arguments": arguments}, **fields}]})


def test_f4_numbers_go_on_across_searches(member, model, brave):
    brave.will(["a.example/", "b.example/"], ["c.example/", "d.example/", "a.example/"])
    model.will(search(), search("hours"), "Open daily [3].")

    reply = member.ask()

    shown = [(each["number"], each["site"][0]) for found in model.tool_results for each in found["results"]]
    assert shown == [(1, "a"), (2, "b"), (3, "c"), (4, "d"), (1, "a")]
    assert (reply["text"], cited(reply)) == ("Open daily [1].", ["c.example/"])


def test_f13_model_is_given_each_days_date(member, model):
    conversation = member.conversation()

    for day in (4, 5):
        with time_machine.travel(datetime(2031, 3, day, 12, tzinfo=UTC).timestamp()):
            member.ask("@researcher What changed this year?", conversation)
        assert f"2031-03-0{day}" in model.requests[-2]["messages"][0]["content"]


@pytest.mark.chat_only
def test_f17_two_calls_with_one_index_are_two_searches(member, model, brave):
    brave.otherwise = lambda body: [f"{body['q']}.example/"]
    calls = [raw_call('{"que', id="x"), raw_call('ry":"tea"}'), raw_call('{"query":"rice"}', id="y")]
    model.will([*calls, chunk({}, "tool_calls")])

    member.ask()

    ids = [each["tool_call_id"] for each in model.requests[-1]["messages"] if each["role"] == "tool"]
    sites = [each["results"][0]["site"] for each in model.tool_results]
    assert (ids, sites) == (["x", "y"], ["tea.example", "rice.example"])


@pytest.mark.chat_only
def test_f18_thinking_is_neither_shown_nor_cited(member, model):
    model.will(search(), ["<thi", 0.02, "nk>maybe [2]</th", 0.02, "ink>It is 5 km [1]."])

    reply = member.ask()

    assert (reply["text"], cited(reply)) == ("It is 5 km [1].", ["a.example/tea"])


@pytest.mark.chat_only
def test_unknown_keys_of_a_call_go_back_to_the_server(member, model):
    model.will([raw_call('{"query":"tea"}', id="x", extra_content={"signature": "s"}), chunk({}, "stop")])

    member.ask()

    assert model.requests[1]["messages"][-2]["tool_calls"][0]["extra_content"] == {"signature": "s"}


@pytest.mark.parametrize("arguments", ['{"query": "te', "[]", "", '{"query": 7}', '{"query": "\\u0000"}'])
def test_broken_arguments_go_back_to_the_model_and_cost_nothing(org, member, model, brave, arguments):
    model.will(Call("web_search", arguments))

    assert member.ask()["status"] == "done"
    assert "error" in model.tool_results[0]
    assert (brave.requests, org.used) == ([], 0)


def test_last_step_keeps_the_tools_but_forbids_calls(member, model):
    model.otherwise = lambda body: call("dance") if offered(body) else "Done."

    assert (member.ask()["text"], len(model.requests)) == ("Done.", 16)
    assert model.requests[-1]["tools"] == model.requests[0]["tools"]
    assert ["next" in result for result in model.tool_results] == [False] * 14 + [True]


def test_call_that_was_cut_short_is_not_run(member, model, brave):
    model.will([search(), CUT_SHORT])

    reply = member.ask()

    assert (reply["status"], brave.requests) == ("failed", []) and "ran out of room" in str(reply["notices"])


@pytest.mark.parametrize(("step", "status"), [([], "failed"), (["Te", CUT_SHORT], "done")])
def test_empty_or_shortened_answer_gets_a_notice(member, model, step, status):
    model.will(step)

    reply = member.ask()

    assert (reply["status"], codes(reply)) == (status, ["model_error"])


def test_only_an_address_that_a_person_typed_becomes_a_link(member, model):
    model.will("See https://typed.example/a and https://made-up.example/.")

    html = member.ask("@assistant look at https://typed.example/a.")["html"]

    assert html.count("<a ") == 1 and 'href="https://typed.example/a"' in html


def test_title_of_a_source_cannot_add_markup(member, brave):
    brave.will([page("a.example/", '"><iframe src=x>')])
    conversation = member.conversation()

    reply = member.ask(conversation=conversation)

    assert "&lt;iframe" in reply["html"]
    assert "<iframe" not in member.pages().get(f"/c/{conversation}/").text
