import json
from itertools import pairwise

import pytest
from aiohttp import web

from tests.fakes.brave import page
from tests.fakes.model import call, refusal, search
from tests.people import cited

pytestmark = pytest.mark.every_api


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


def test_history_is_numbered_from_its_start_without_titles_or_passages(member, model, brave):
    conversation = member.conversation()
    brave.will(["a.example/"], ["b.example/"])
    model.will(search(), "First [1].", search(), "Next [2].", "As I said [1].")

    *_, reply = [member.ask(conversation=conversation) for _ in range(3)]

    assert said(model, "assistant") == [
        "First [cite:1].\n\n[cite:1] https://a.example/",
        "Next [cite:2].\n\n[cite:2] https://b.example/",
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

    assert [text[0] for text in said(model, "user")] == ["4", "5"]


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


def test_least_relevant_sentences_go_when_results_do_not_fit(member, model, brave, settings):
    settings.LLM_CONTEXT_TOKENS = 2000
    text = "The weather was fine that day. " * 25 + "Tea costs 4 euros."
    brave.will([page(f"s{n}.example/", text=text) for n in range(5)])

    reply = member.ask()

    for result in model.tool_results[0]["results"]:
        (passage,) = result["passages"]
        assert passage.endswith("Tea costs 4 euros.") and len(passage) < 400
        assert "did not fit" in result["left_out"]
    assert "least relevant passages were left out" in member.page_of(reply)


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


def opening(request):
    return [request.get("tools"), *request["messages"]]


def test_next_message_starts_as_the_last_one_did(member, model, brave):
    conversation = member.conversation()
    brave.otherwise = lambda _: [f"site{len(brave.requests)}.example/"]

    for number in range(4):
        model.will(search(), lambda _: f"It is [{model.tool_results[0]['results'][0]['number']}].")
        member.ask(f"@researcher question {number}", conversation)

    first_steps = [opening(request) for request in model.requests[::2]]
    assert all(later[: len(earlier)] == earlier for earlier, later in pairwise(first_steps))


def test_knowledge_for_one_question_leaves_the_instructions_alone(admin, model):
    admin.ok("POST", "agents/", handle="shop", name="Shop")
    for title in ("Refunds", "Shipping"):
        admin.ok("POST", "agents/shop/knowledge/", title=title, text=f"{title} take a fortnight.")
    conversation = admin.conversation()

    admin.ask("@shop refunds?", conversation)
    admin.ask("@shop shipping?", conversation)

    first, second = (request["messages"] for request in model.requests)
    assert first[0] == second[0] and "Shipping take" in second[-1]["content"]


def test_history_of_a_project_reads_the_same_whoever_asks(admin, member, model):
    project = admin.ok("POST", "projects/", name="Tea", members=[member.email], agents=["assistant"])
    conversation = admin.conversation(project=project["id"])

    for person in (admin, member, admin):
        reply = person.ask("@assistant hello", conversation)
    assert member.wait(member.ok("POST", f"replies/{reply['id']}/retry/")["reply"])["status"] == "done"

    assert all(b[: len(a)] == a for a, b in pairwise(map(opening, model.requests)))
    assert ["wrote:" in text for text in said(model, "user")] == [False, True, False]


def test_full_history_drops_several_exchanges_at_a_time(member, model, settings):
    settings.LLM_CONTEXT_TOKENS = 3000
    conversation = member.conversation()

    for number in range(24):
        member.ask(f"{number} " + "word " * 100, conversation)

    starts = [request["messages"][1]["content"].split()[0] for request in model.requests]
    assert 1 < len(set(starts)) <= len(starts) // 4 and len(said(model, "user")) > 7


def test_results_are_trimmed_as_they_are_added_and_never_again(member, model, brave, settings):
    settings.LLM_CONTEXT_TOKENS = 12_000
    brave.otherwise = lambda body: [page(f"{body['q']}{n}.example/", text="word " * 600) for n in range(3)]
    model.will(*(search(f"tea{n}") for n in range(10)), "Done.")

    assert member.ask()["text"] == "Done."

    assert all(b[: len(a)] == a for a, b in pairwise(map(opening, model.requests)))
    lengths = [len(json.dumps(result)) for result in model.tool_results]
    assert lengths[0] > 2 * lengths[-1] and sum(lengths) < 12_000 * 3


def test_overflow_in_mid_reply_rebuilds_it_without_the_signed_reasoning(member, model, brave):
    model.allows_rebuild = True
    brave.otherwise = [page(f"s{n}.example/", text="word " * 600) for n in range(5)]
    model.will(search(), search(), refusal(400, "prompt is too long"), call("dance"), "Done [1].")

    assert member.ask()["text"] == "Done [1]."

    refused, rebuilt, last = model.requests[2:]
    assert len(json.dumps(rebuilt)) < len(json.dumps(refused)) * 0.6
    assert [bool(m["signature"]) for m in last["messages"] if "signature" in m] == [False, False, True]
