"""The Web search card."""

from html import unescape

import pytest

from tests.fakes.model import search
from tests.people import codes

CARD = {"depth": "basic", "max_results": 5, "max_searches": 10}


def send(agent, path="web-search/", **fields):
    return unescape(agent.submit(path, **CARD | fields).text)


def sites(count):
    return ", ".join(f"s{n}.example" for n in range(count))


def test_depth_is_hidden_and_kept_where_the_provider_ignores_it(agent):
    agent.change(depth="advanced")

    assert 'name="depth"' not in send(agent) and agent.saved["depth"] == "advanced"


def test_card_is_saved_alone_with_sites_cleaned(org, agent):
    org.configure(provider="tavily")
    agent.change(instructions="Help.")

    send(
        agent, only_domains="https://A.example/, www.b.example\r\na.example", depth="advanced", max_results=20
    )

    expected = {"only_domains": ["a.example", "b.example"], "depth": "advanced", "instructions": "Help."}
    assert agent.saved.items() >= expected.items()


@pytest.mark.parametrize(
    ("field", "value", "problem"),
    [
        ("only_domains", "exa*mple.com", "Not a site name: exa*mple.com"),
        ("never_domains", "a.example/blog", ">Use a.example</button>"),
        ("only_domains", sites(21), "1 over the limit of 20"),
        ("never_domains", sites(101), "1 over the limit of 100"),
        ("max_results", 21, "from 1 to 20"),
        ("max_searches", 0, "from 1 to 10"),
    ],
    ids=lambda value: str(value)[:16],
)
@pytest.mark.parametrize("path", ["web-search/", "web-search/?check"])
def test_problem_stands_by_its_field_and_nothing_is_saved(agent, path, field, value, problem):
    before = agent.saved

    verdict = (
        send(agent, path, **{field: value}).partition(f' id="id_{field}_error"')[2].partition("</div>")[0]
    )

    assert "field-error" in verdict and problem in verdict and agent.saved == before


def test_checking_saves_nothing(agent):
    assert "field-error" not in send(agent, "web-search/?check", only_domains="a.example")
    assert agent.saved["only_domains"] == []


def test_useless_entries_are_pointed_out_once_each(agent, org):
    org.configure(blocked_domains=["spam.example"], allowed_domains=["docs.a.example", "b.example"])

    page = send(
        agent,
        only_domains="x.spam.example c.example a.example b.example",
        never_domains="b.example d.example",
    )

    assert "x.spam.example is never shown: your organization blocks spam.example." in page
    assert "c.example is never shown: it is outside your organization's allowed sites." in page
    assert "b.example is never shown: “Never these sites” has b.example." in page
    assert "d.example changes nothing" in page and page.count('<p class="note">') == 4


def test_model_can_narrow_the_card_and_not_widen_it(agent, model, brave):
    agent.change(skills=["web_search"])
    send(agent, only_domains="a.example", never_domains="old.a.example", max_results=2, max_searches=2)
    brave.otherwise = ["b.example/1", "old.a.example/1", "x.a.example/1", "a.example/1", "a.example/2"]
    wider, narrower = {"only_domains": ["b.example"], "max_results": 9}, {"never_domains": ["x.a.example"]}
    model.will([search(**wider), search(**narrower, max_results=1), search()], "Done.")

    reply = agent.ask("Tea?")

    found = [[each["site"] for each in told.get("results", [])] for told in model.tool_results]
    assert (found, codes(reply)) == ([["x.a.example", "a.example"], ["a.example"], []], ["reply_limit"])
