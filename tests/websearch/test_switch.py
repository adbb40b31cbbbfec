import pytest

from tests.people import codes


def test_while_off_researcher_says_who_can_turn_it_on_and_stops(new_org, model, brave):
    reply = new_org().admin.ask()

    assert (reply["status"], codes(reply)) == ("done", ["search_off"])
    assert "org admin" in reply["text"] and "Org settings" in reply["text"]
    assert model.requests == brave.requests == []


@pytest.mark.parametrize(
    ("plan", "status"), [("free", 400), ("team", 400), ("business", 200), ("enterprise", 200)]
)
def test_only_business_and_enterprise_can_turn_it_on(new_org, plan, status):
    admin = new_org(plan).admin

    assert admin.request("PATCH", "web-search/", enabled=True).status_code == status
    assert admin.ok("GET", "web-search/")["enabled"] == (status == 200)


def test_leaving_the_plan_stops_search(org, member, model, brave):
    org.set_plan("team")

    reply = member.ask()

    assert codes(reply) == ["plan_lacks_search"]
    assert "Business or Enterprise" in reply["text"]
    assert member.request("POST", "search/", query="tea").json()["code"] == "plan_lacks_search"
    assert model.requests == brave.requests == []


def test_another_agent_keeps_the_skill_and_is_refused_when_it_searches(new_org, model, brave):
    admin = new_org().admin
    admin.ok("POST", "agents/", handle="scout", name="Scout", skills=["web_search"])

    reply = admin.ask("@scout tea?")

    assert (reply["status"], codes(reply)) == ("done", ["search_off"])
    assert (model.tool_results[0]["error"], brave.requests) == ("search_off", [])


def test_change_of_provider_needs_new_consent(org):
    assert org.configure(provider="offline")["enabled"] is False
    assert org.configure(provider="brave", enabled=True)["enabled"] is True


@pytest.mark.parametrize("role", ["member", "author"])
def test_only_an_admin_changes_the_settings(org, role):
    assert org.add(role).request("PATCH", "web-search/", enabled=False).status_code == 403
