import re

import pytest

from conversations.mentions import mentioned
from conversations.models import Conversation
from tests.people import http


def test_f20_longer_handle_is_not_taken_for_a_shorter_one(admin):
    for handle in ("sales", "sales-eu"):
        admin.ok("POST", "agents/", handle=handle, name=handle)
    conversation = admin.conversation()

    admin.ask("@sales-eu, any news?", conversation)

    message = admin.ok("GET", f"conversations/{conversation}/messages/")["results"][0]
    assert [reply["agent"] for reply in message["replies"]] == ["sales-eu"]


@pytest.mark.parametrize(
    ("text", "handles"),
    [
        ("(@B) and @a. Again @b", ["b", "a"]),
        ("me@a.example https://x.example/@a", []),
        ("`@a`\n```\n@b\n```", []),
        ("教えて@aさん", ["a"]),
    ],
)
def test_mentions_are_read_from_prose(text, handles):
    assert mentioned(text) == handles


def test_mention_then_field_then_last_agent_then_assistant_answers(member):
    conversation = member.conversation()

    assert member.ask("Hi", conversation)["agent"] == "assistant"
    assert member.ask("@researcher hi", conversation, agent="assistant")["agent"] == "researcher"
    assert member.ask("Hi", conversation)["agent"] == "researcher"
    assert member.ask("Hi", conversation, agent="assistant")["agent"] == "assistant"
    assert member.send("Hi", conversation, agent=None) is None


def test_message_may_have_50000_characters(member):
    assert member.ask("🍵" * 50_000)["status"] == "done"


@pytest.mark.parametrize(
    ("fields", "name", "words"),
    [
        ({"text": "a" * 50_001}, "text", "50,000"),
        ({"text": " \n"}, "text", "Write a message"),
        ({}, "text", "required"),
        ({"text": ["a"]}, "text", "string"),
        ({"text": "Hi", "agent": "nobody"}, "agent", "@nobody"),
    ],
)
def test_bad_message_gets_a_clear_error_and_is_not_stored(member, fields, name, words):
    path = f"conversations/{member.conversation()}/messages/"

    response = member.request("POST", path, **fields)

    assert response.status_code == 400 and words in response.json()[name][0]
    assert member.ok("GET", path)["results"] == []


def test_conversations_are_found_by_title_message_or_reply(member):
    conversation = member.conversation()
    member.ask("@researcher oolong?", conversation)
    member.ok("PATCH", f"conversations/{conversation}/", title="Leaves")

    pages = member.pages()
    found = [
        conversation in pages.get("/c/", {"q": words}).text for words in ("leaves", "OOLONG", "drink", "%")
    ]

    assert found == [True, True, True, False]


def test_long_list_comes_in_pages(org, member):
    with org.scope():
        Conversation.objects.bulk_create(Conversation(org=org.row, owner=member.member) for _ in range(101))

    first = member.ok("GET", "conversations/")
    second = http.get(first["next"], headers=member.headers).json()

    assert len({each["id"] for each in first["results"] + second["results"]}) == 101
    assert second["next"] is None


def test_pages_have_a_strict_policy_and_load_nothing_from_elsewhere(member):
    conversation = member.conversation()
    member.ask(conversation=conversation)

    response = member.pages().get(f"/c/{conversation}/")

    policy = response["Content-Security-Policy"]
    assert "default-src 'none'" in policy and not re.search(r"unsafe|http|\*", policy)
    loaded = re.findall(r'<(?:script|link|img)\b[^>]*\b(?:src|href)="([^"]+)"', response.text)
    assert loaded and all(url.startswith("/static/") for url in loaded)
    assert {http.get(member.server + url).status_code for url in loaded} == {200}


def test_message_to_a_deleted_conversation_is_told_so(member):
    conversation = member.conversation()
    member.ok("DELETE", f"conversations/{conversation}/")

    answer = member.request("POST", f"conversations/{conversation}/messages/", text="Hello")

    assert answer.status_code == 404 and "has been deleted" in answer.json()["detail"]
