"""A message goes to the agent that was meant, and a retry loses no good answer."""

import re

import pytest

from tests.admin_pages import words
from tests.fakes.model import refusal, search
from tests.people import codes
from tests.projects.helpers import Project


def picked(person, conversation):
    page = person.pages().get(f"/c/{conversation}/").text
    return re.search(r'<option value="([\w-]*)"[^>]*selected', page)[1]


def standing(person, conversation):
    return person.ok("GET", f"conversations/{conversation}/messages/")["results"][0]["reply"]


def retry(person, reply):
    return person.wait(person.ok("POST", f"replies/{reply['id']}/retry/")["reply"])


def test_c6_no_agent_stays_that_persons_choice_whatever_is_asked_since(admin, member):
    project = Project(admin, member)
    member.send("A private note", project.conversation, agent=None)
    admin.ask("@researcher tea?", project.conversation)
    member.ask("@researcher and coffee?", project.conversation, agent=None)

    assert [picked(person, project.conversation) for person in (member, admin)] == ["", "researcher"]


def test_c7_a_chat_and_its_counts_follow_an_agent_to_its_new_handle(admin, agent):
    agent.change(skills=["web_search"])
    conversation = admin.conversation()
    first = admin.ask("@support tea?", conversation)
    agent.change(handle="helpdesk")

    assert picked(admin, conversation) == "helpdesk"
    assert retry(admin, first)["agent"] == admin.ask("And coffee?", conversation)["agent"] == "helpdesk"
    assert "@helpdesk 3" in words(admin.pages().get("/admin/"))


def test_c7_a_chat_whose_agent_is_archived_does_not_move_to_the_one_that_searches(member, agent):
    conversation = member.conversation()
    member.ask("@support tea?", conversation)
    agent.change(archived=True)

    assert picked(member, conversation) == "assistant"


def test_c8_a_misspelt_agent_is_asked_about_and_other_names_pass(member):
    path = f"conversations/{member.conversation()}/messages/"

    refused = member.request("POST", path, text="@reseacher what is tea?")

    assert refused.status_code == 400 and "Did you mean @researcher?" in refused.text
    assert member.ask("What does @property do? Ask `@reseacher`.")["agent"] == "assistant"


def test_c10_a_good_answer_stays_until_a_retry_succeeds(member, model):
    conversation = member.conversation()
    model.will("Good.", refusal(400, "Down."), "Next.", "Better.")
    good = member.ask("Hello", conversation)

    failed = retry(member, good)
    member.ask("Go on", conversation)

    assert failed["status"] == "failed" and standing(member, conversation) == good["id"]
    assert "Good." in str(model.requests[-1])
    assert retry(member, failed)["id"] == standing(member, conversation)
    assert "Good." not in str(model.requests[-1])


def test_c10_a_retry_without_searches_left_replaces_nothing_and_says_what_to_do(member, model):
    conversation = member.conversation()
    model.will([search(f"tea {n}") for n in range(10)], "Good [cite:1].", search(), "I could not search.")
    good = member.ask(conversation=conversation)

    starved = retry(member, good)

    assert codes(starved) == ["reply_limit"] and "send a new message" in starved["notices"][0]["detail"]
    assert standing(member, conversation) == good["id"]


@pytest.mark.parametrize("is_verified", [False, True])
def test_c11_an_error_in_the_claim_check_loses_no_text(agent, model, monkeypatch, is_verified):
    agent.change(skills=["web_search"], hold_unsupported=is_verified)
    monkeypatch.setattr("conversations.engine.evidence.check_claims", lambda *_: 1 / 0)

    reply = agent.ask("Tea?")
    if is_verified:
        reply = agent.author.ok("POST", f"replies/{reply['id']}/release/")

    assert (reply["status"], reply["text"], reply["claims"]) == ("done", "Tea is a drink [1].", [])
