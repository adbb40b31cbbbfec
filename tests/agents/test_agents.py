import pytest

from tests.fakes.model import offered, search


def test_every_organization_has_the_two_built_in_agents(new_org):
    agents = {each["handle"]: each for each in new_org("free").admin.ok("GET", "agents/")["results"]}

    assert agents["researcher"]["built_in"] and agents["assistant"]["built_in"]
    assert "web_search" in agents["researcher"]["skills"] and "files" not in agents["researcher"]["skills"]
    assert "web_search" not in agents["assistant"]["skills"]


@pytest.mark.parametrize("method", ["PATCH", "DELETE"])
@pytest.mark.parametrize("handle", ["researcher", "assistant"])
def test_built_in_agent_cannot_be_changed(admin, method, handle):
    assert admin.request(method, f"agents/{handle}/", name="Mine").status_code == 403


def test_agent_without_the_skill_is_not_offered_the_tool_and_cannot_call_it(member, model, brave):
    model.will(search(), "I cannot.")

    assert member.ask("@assistant tea?")["text"] == "I cannot."
    assert "web_search" not in offered(model.requests[0])
    assert "unknown_tool" in model.requests[1]["messages"][-1]["content"] and brave.requests == []


def test_author_makes_changes_and_deletes_an_agent(org, model):
    author = org.add("author")

    assert not author.ok("POST", "agents/", handle="poet", name="Poet", built_in=True)["built_in"]
    author.ok("PATCH", "agents/poet/", instructions="Always rhyme.")
    reply = author.ask("@poet hello")
    author.ok("DELETE", "agents/poet/")

    assert "Always rhyme." in model.requests[0]["messages"][0]["content"]
    assert author.request("GET", "agents/poet/").status_code == 404
    assert author.ok("GET", f"replies/{reply['id']}/")["agent"] == "poet"


def test_member_cannot_write_agents(admin, member):
    admin.ok("POST", "agents/", handle="poet", name="Poet")

    for method, path in [("POST", "agents/"), ("PATCH", "agents/poet/"), ("DELETE", "agents/poet/")]:
        assert member.request(method, path, handle="mine", name="Mine").status_code == 403


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("handle", "researcher"),
        ("handle", "Two words"),
        ("name", ""),
        ("skills", ["flying"]),
        ("max_searches", 11),
        ("only_domains", ["a.example/blog"]),
    ],
)
def test_bad_agent_field_is_named(admin, field, value):
    response = admin.request("POST", "agents/", **{"handle": "poet", "name": "Poet", field: value})

    assert (response.status_code, list(response.json())) == (400, [field])
