import json

import pytest

from tests.fakes.model import search
from tests.people import cited

LOOK_ALIKES = ["art.example/a", "docs.art.example/b", "smart.example/c", "news.example/art.example"]


def sites(model):
    return [result["site"] for result in model.tool_results[-1]["results"]]


def test_f1_block_covers_subdomains_and_the_agent_learns_only_a_count(org, member, model, brave):
    org.configure(blocked_domains=["art.example"])
    brave.will(LOOK_ALIKES)

    events = list(member.events(member.send()))

    assert sites(model) == ["smart.example", "news.example"]
    assert model.tool_results[0]["removed"] == 2
    assert "docs.art" not in json.dumps([model.requests, events])
    assert "2 results removed by your organization's rules" in json.dumps(events)


def test_f1_allow_entry_keeps_only_the_site_and_its_subdomains(org, member, model, brave):
    org.configure(allowed_domains=["art.example"])
    brave.will(LOOK_ALIKES)

    member.ask()

    assert sites(model) == ["art.example", "docs.art.example"]


def test_f2_blocked_site_reaches_neither_model_nor_reader_nor_provider(org, member, model, brave):
    org.configure(blocked_domains=["spam.example"])
    brave.will(["spam.example/x", "good.example/y"])
    model.will(search(), "Yes [1][2].")

    reply = member.ask()

    assert cited(reply) == ["good.example/y"]
    assert "spam" not in json.dumps([model.requests, reply, brave.requests])


def test_f3_allow_list_goes_to_the_provider(org, member, brave):
    org.configure(allowed_domains=["docs.example"])
    restricted = "$discard\n$boost,site=docs.example"
    brave.will(lambda body: ["docs.example/setup"] if body.get("goggles") == restricted else LOOK_ALIKES)

    assert cited(member.ask()) == ["docs.example/setup"]


def test_f3_agent_is_told_when_nothing_survives(org, member, model):
    org.configure(allowed_domains=["docs.example"])

    reply = member.ask()

    assert (reply["status"], reply["sources"], reply["notices"]) == ("done", [], [])
    assert "rules allow" in model.tool_results[0]["note"]


def test_allow_list_can_be_kept_from_the_provider_and_still_holds(org, member, brave):
    org.configure(allowed_domains=["b.example"], send_allow_list=False)

    assert cited(member.ask()) == ["b.example/tea"]
    assert "b.example" not in json.dumps(brave.requests)


def test_own_sites_and_invalid_addresses_are_removed(member, brave, settings):
    settings.OWN_DOMAINS, settings.SITE_URL = ["own.example"], "https://chat.example"
    brave.will(["x.own.example/", "chat.example/c", "javascript:alert(1)", "https://a b/", {}, "ok.example/"])

    found = member.ok("POST", "search/", query="tea")

    assert ([each["site"] for each in found["results"]], found["removed"]) == (["ok.example"], 5)


@pytest.mark.parametrize(
    ("agent", "asked", "left"),
    [
        ({}, {"only_domains": ["a.example", "c.example"]}, "a"),
        ({}, {"never_domains": "a.example"}, "b"),
        ({"never_domains": ["b.example"]}, {"only_domains": ["a.example", "b.example"]}, "a"),
        ({"only_domains": ["b.example", "c.example"]}, {"only_domains": ["a.example"]}, "b"),
    ],
)
def test_agent_and_model_can_only_narrow(org, member, model, brave, agent, asked, left):
    org.configure(blocked_domains=["c.example"])
    org.admin.ok("POST", "agents/", handle="scout", name="Scout", skills=["web_search"], **agent)
    brave.will(["a.example/", "b.example/", "c.example/"])
    model.will(search(**asked))

    member.ask("@scout tea?")

    assert sites(model) == [f"{left}.example"]


def test_new_rule_applies_to_the_next_search_of_a_running_reply(org, member, model, gate):
    model.will(search(), ["Once more.", gate, search("more")])
    reply_id = member.send()
    member.first_text(reply_id)

    org.configure(blocked_domains=["a.example"])
    gate.set()
    member.wait(reply_id)

    assert sites(model) == ["b.example"]


def test_lists_are_returned_cleaned(org):
    saved = org.configure(blocked_domains=["https://B.example/", "", "*.a.example", "www.b.example"])

    assert saved["blocked_domains"] == ["b.example", "a.example"]


@pytest.mark.parametrize(
    ("typed", "words"),
    [(["a.example/blog"], "Not a site name"), ([f"s{n}.example" for n in range(501)], "1 over the limit")],
)
def test_refused_list_changes_nothing(org, typed, words):
    response = org.admin.request("PATCH", "web-search/", blocked_domains=["b.example"], allowed_domains=typed)

    assert response.status_code == 400
    assert words in response.json()["allowed_domains"][0]
    assert org.admin.ok("GET", "web-search/")["blocked_domains"] == []
