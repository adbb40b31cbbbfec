import json

import pytest

from tests.fakes.brave import error, page
from tests.people import cited, codes

pytestmark = pytest.mark.every_api


@pytest.fixture
def no_model(model, settings):
    settings.LLM_BASE_URL = settings.LLM_MODEL = ""


@pytest.fixture
def no_tools(settings):
    settings.LLM_TOOLS = False


@pytest.mark.parametrize(
    "written", ["green tea", 'Search query: "green tea"', "Here it is:\n```\ngreen tea\n```"]
)
def test_model_without_tools_is_asked_for_a_query_then_the_answer(member, model, brave, no_tools, written):
    model.will(written, "A drink [2].")

    reply = member.ask()

    assert (reply["text"], cited(reply)) == ("A drink [1].", ["b.example/tea"])
    assert [each["q"] for each in brave.requests] == ["green tea"]
    assert [message["role"] for message in model.requests[1]["messages"]] == ["system", "user"]
    assert "b.example/tea" in json.dumps(model.requests[1])
    assert not any("tools" in request for request in model.requests)


def test_model_without_tools_may_decline_to_search(member, model, brave, no_tools):
    model.will("NONE", "Hello.")

    assert (member.ask("@researcher hi")["text"], brave.requests) == ("Hello.", [])


def test_with_no_model_the_reply_quotes_passages_and_says_so(member, brave, no_model):
    reply = member.ask("@researcher what is tea?")

    assert reply["text"].startswith("No model is set")
    assert "> Tea is a drink made from leaves. [1]" in reply["text"]
    assert (cited(reply), brave.requests[0]["q"]) == (["a.example/tea", "b.example/tea"], "what is tea?")


@pytest.mark.parametrize("text", ["Old [2] and 【2】 *new* `x", "1997. A good year", "# Tea", "- one"])
def test_quoted_passage_is_shown_as_it_was_found(member, brave, no_model, text):
    brave.will([page("a.example/", text=text), page("b.example/", text="")])

    reply = member.ask()

    assert cited(reply) == ["a.example/"]
    assert f"<blockquote>\n<p>{text.replace('【2】', '[2]')} <a" in reply["html"]


def test_with_no_model_an_unanswered_earlier_message_is_not_searched_for(member, brave, no_model):
    conversation = member.conversation()
    member.send("Note: the budget is secret.", conversation, agent=None)

    member.ask("@researcher what is tea?", conversation)

    assert [each["q"] for each in brave.requests] == ["what is tea?"]


def test_with_no_model_a_failed_search_is_not_replaced_by_the_offline_index(member, brave, no_model):
    brave.will(error(500, "INTERNAL"))

    reply = member.ask("@researcher what is a task queue?")

    assert (codes(reply), reply["sources"]) == (["provider_error"], [])


def test_offline_question_that_is_not_covered_is_told_what_is(org, member, brave, no_model):
    org.configure(provider="offline", enabled=True)

    reply = member.ask("@researcher who won the football world cup in Qatar?")

    assert "It covers" in reply["text"]
    assert reply["sources"] == brave.requests == []
