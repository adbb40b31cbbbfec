"""The Conversations tab and "Why this answer"."""

import pytest

from tests.fakes.brave import error
from tests.fakes.model import search
from websearch.models import KeptQuery


@pytest.fixture
def chat(agent):
    agent.change(skills=["web_search"])
    return agent.playground()


def why(agent, chat):
    return agent.page(f"conversations/{chat}/").partition("Why this answer")[2].partition("</details>")[0]


def test_other_authors_see_playground_chats_and_no_personal_one(agent, chat, org):
    personal, colleague = agent.author.conversation(), org.add("author").pages()
    agent.ask("A trial question", chat)
    agent.ask("A personal question", personal)

    listed = colleague.get(f"{agent.url}conversations/").text

    assert "A trial question" in listed and "A personal question" not in listed
    assert colleague.get(f"{agent.url}conversations/{chat}/").status_code == 200
    assert agent.pages.get(f"{agent.url}conversations/{personal}/").status_code == 404


def test_why_lists_knowledge_and_each_action_with_up_to_five_cited_pages(agent, chat, org, model, brave):
    org.configure(blocked_domains=["spam.example"])
    agent.change(max_results=7)
    agent.teach("Tea notes", "Tea is hot.")
    brave.will(["spam.example/x", *(f"s{n}.example/" for n in range(7))], error(402, "QUOTA_LIMITED"))
    model.will(search(), search("cake"), "Tea [2][3][4][5][6][7][8].")

    agent.ask("Tea?", chat)

    told = why(agent, chat)
    assert [told.count(word) for word in ("Succeeded", "Failed", " s</span>", "Cited:")] == [2, 1, 3, 5]
    assert "Knowledge used: Tea notes" in told and "1 result removed" in told and "spam" not in told


def test_query_is_not_kept_by_default(agent, chat, org, model):
    model.will(search("timbuktu"))

    agent.ask("Tea?", chat)

    assert "Searched the web" in why(agent, chat) and "timbuktu" not in agent.page(f"conversations/{chat}/")
    with org.scope():
        assert not KeptQuery.objects.exists()


def test_kept_query_is_shown_as_it_was_sent_until_keeping_is_turned_off(agent, chat, org, model):
    org.configure(keep_queries=True, private_terms=["Bluebird"])
    model.will(search("timbuktu Bluebird"))
    agent.ask("Tea?", chat)
    assert "<code>timbuktu</code>" in why(agent, chat)

    org.configure(keep_queries=False)
    org.configure(keep_queries=True)

    assert "timbuktu" not in why(agent, chat)
