import json

from aiohttp import web

from tests.fakes.brave import page
from tests.fakes.model import search
from tests.people import cited


def said(model, role):
    return [each["content"] for each in model.requests[-1]["messages"] if each["role"] == role]


def test_f8_old_and_new_markers_each_open_their_own_page(member, model, brave):
    conversation = member.conversation()
    brave.will(["a.example/"], ["b.example/"])
    model.will(
        search(), "First [1].", search(), lambda _: f"Next [{model.tool_results[0]['results'][0]['number']}]."
    )

    member.ask(conversation=conversation)
    member.ask("And then?", conversation)

    messages = member.ok("GET", f"conversations/{conversation}/messages/")["results"]
    assert [cited(each["replies"][0]) for each in messages] == [["a.example/"], ["b.example/"]]


def test_history_is_renumbered_latest_reply_first_without_titles_or_passages(member, model, brave):
    conversation = member.conversation()
    brave.will(["a.example/"], ["b.example/"])
    model.will(search(), "First [1].", search(), "Next [2].", "As I said [2].")

    *_, reply = [member.ask(conversation=conversation) for _ in range(3)]

    assert said(model, "assistant") == [
        "First [2].\n\n[2] https://a.example/",
        "Next [1].\n\n[1] https://b.example/",
    ]
    assert "Title of" not in json.dumps(model.requests[-1]) and "leaves" not in json.dumps(model.requests[-1])
    assert (reply["text"], cited(reply)) == ("As I said [1].", ["a.example/"])


def test_source_that_has_since_been_blocked_leaves_the_history(org, member, model):
    conversation = member.conversation()
    member.ask(conversation=conversation)
    org.configure(blocked_domains=["a.example"])
    model.will("As I said [1].")

    assert member.ask("Again?", conversation)["sources"] == []
    assert "a.example" not in json.dumps(model.requests[-1])


def test_long_history_loses_its_oldest_exchanges(member, model, settings):
    settings.LLM_CONTEXT_TOKENS = 2000
    conversation = member.conversation()

    for number in range(6):
        member.ask(f"{number} " + "word " * 220, conversation)

    assert [text[0] for text in said(model, "user")] == ["3", "4", "5"]


def test_history_is_halved_when_the_server_finds_it_too_long(member, model):
    conversation = member.conversation()
    member.ask("word " * 2000, conversation)
    model.will(web.Response(status=400, text="maximum context length exceeded"), "Short.")

    assert member.ask("And now?", conversation)["text"] == "Short."
    earlier, question = said(model, "user")
    assert question == "And now?" and earlier.endswith("cut to fit]") and len(earlier) < 5000


def test_message_that_can_never_fit_fails_clearly(member, model):
    model.otherwise = lambda _: web.Response(status=400, text="maximum context length exceeded")

    assert "shorter message" in member.ask()["notices"][0]["detail"]


def test_passages_are_shortened_when_results_do_not_fit(member, model, brave, settings):
    settings.LLM_CONTEXT_TOKENS = 1500
    brave.will([page(f"s{n}.example/", text="word " * 160) for n in range(5)])

    member.ask()

    assert [each["passages"][0].endswith("cut to fit]") for each in model.tool_results[0]["results"]] == [
        True
    ] * 5


def test_model_never_gets_two_messages_in_a_row_from_one_side(member, model):
    conversation = member.conversation()
    member.send("One.", conversation, agent=None)

    member.ask("Two.", conversation)

    assert said(model, "user") == ["One.\n\nTwo."]


def test_follow_up_to_a_reply_longer_than_the_context_gets_its_start(member, model, settings):
    settings.LLM_CONTEXT_TOKENS = 2000
    conversation = member.conversation()
    model.will("茶は飲み物です。" * 1000)
    member.ask("@assistant write about tea", conversation)

    member.ask("Make that shorter", conversation)

    sent = [message["content"] for message in model.requests[-1]["messages"]]
    assert sent[1] == "@assistant write about tea"
    assert sent[2].startswith("茶は飲み物です。" * 100) and sent[2].endswith("cut to fit]")
    assert len("".join(sent).encode()) <= 4800
