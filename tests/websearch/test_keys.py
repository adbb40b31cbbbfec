"""A provider's key is the agent's, else the organization's, else the installation's."""

import pytest

from orgs.models import AuditEvent, StoredKey
from tests.fakes.brave import KEY
from tests.people import codes
from websearch.keys import find_key, set_org_key


def save_key(agent, key, path="key/", **fields):
    return agent.submit(path, **{"provider": "brave", "key": key, **fields})


def save_org_key(org, key):
    with org.scope():
        set_org_key(actor=org.admin.member, provider="brave", secret=key)


def key_of(agent):
    with agent.org.scope():
        return find_key("brave", agent_id=agent.row.id)


def test_nearest_level_wins_and_removing_it_uncovers_the_next(agent, org, brave):
    assert key_of(agent) == brave.key
    save_org_key(org, "the-organizations")
    assert key_of(agent) == "the-organizations"
    save_key(agent, " the-agents ")
    assert key_of(agent) == "the-agents"
    save_key(agent, "", do="remove_key")
    assert key_of(agent) == "the-organizations"


def test_agents_key_is_used_by_that_agent_alone(agent, org):
    agent.change(skills=["web_search"])
    save_org_key(org, "revoked")
    save_key(agent, f"{KEY}-agent")
    agent.submit("duplicate/")

    assert codes(agent.ask("Tea?")) == []
    assert codes(org.admin.ask()) == codes(org.admin.ask("@support-copy tea?")) == ["invalid_key"]


def test_key_stays_in_its_organization(org, new_org):
    other = new_org()
    other.configure(enabled=True)
    save_org_key(org, "revoked")

    assert codes(other.admin.ask()) == []


def test_no_key_at_any_level_is_a_notice_and_the_reply_goes_on(org, settings):
    settings.BRAVE_API_KEY = ""

    reply = org.admin.ask()

    assert (codes(reply), reply["status"], org.used) == (["not_configured"], "done", 0) and reply["text"]


def test_key_is_encrypted_and_never_shown_again(agent, org):
    answer = save_key(agent, "hush-hush").text

    with org.scope():
        stored = [list(StoredKey.objects.values()), list(AuditEvent.objects.values())]
    assert "A key is stored" in answer and "hush-hush" not in str([answer, agent.page(), agent.saved, stored])


def test_key_that_cannot_be_opened_does_not_fall_to_another_account(agent, org):
    save_key(agent, "the-agents")
    with org.scope():
        StoredKey.objects.update(sealed="sealed under a lost secret")

    assert key_of(agent) == ""


@pytest.mark.parametrize(
    ("typed", "verdict"), [("", "It works"), (KEY, "It works"), ("typo", "refused the key")]
)
def test_test_button_tries_the_key_without_storing_it(agent, org, brave, typed, verdict):
    assert verdict in save_key(agent, typed, "key/?test").text
    assert (key_of(agent), org.used) == (brave.key, 0)


@pytest.mark.parametrize(("typed", "problem"), [("", "Paste the key first"), ("clé", "plain characters")])
def test_bad_key_is_refused_with_the_cause(agent, brave, typed, problem):
    assert problem in save_key(agent, typed).text and key_of(agent) == brave.key


@pytest.mark.parametrize("path", ["key/", "key/?test"])
def test_key_typed_for_the_earlier_provider_does_not_go_to_the_new_one(agent, org, brave, path):
    save_key(agent, "for-tavily", path, provider="tavily")

    assert (key_of(agent), brave.requests) == (brave.key, [])


def test_deleting_an_agent_deletes_its_key(agent, org):
    save_key(agent, "the-agents")

    agent.author.ok("DELETE", "agents/support/")

    with org.scope():
        assert not StoredKey.objects.exists()
