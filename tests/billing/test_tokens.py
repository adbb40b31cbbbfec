"""Every model call is counted, and no reply begins once the budget is spent."""

import secrets
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django_scopes import scope

from billing.actions import set_cap
from billing.apps import STANDARD_PLANS
from billing.models import Plan, TokenTally
from billing.tallies import this_month
from billing.tasks import warn_admins
from console.actions import create_organization, delete_organization
from tests.admin_pages import operator_pages, words
from tests.fakes.model import call, refusal, search
from tests.people import Org, codes, eventually, http
from tests.research.conftest import script  # noqa: F401
from tests.research.helpers import Study, report, table

FREE = STANDARD_PLANS["free"][1]


@pytest.fixture(autouse=True)
def priced_calls(model):
    """Each call is 1,000 tokens."""
    model.usage = lambda body: (900, 450, 100)


def used(person):
    return person.ok("GET", "usage/")["tokens_used"]


def calls(model):
    return len(model.requests) + len(model.checks)


def complete(person):
    body = {"model": "assistant", "messages": [{"role": "user", "content": "Hi"}]}
    return http.post(f"{person.server}/v1/chat/completions", json=body, headers=person.headers)


@pytest.mark.every_api
def test_replies_helpers_checks_and_the_api_are_counted(org, admin, model):
    org.configure(check_claims=True)
    admin.ok("POST", "agents/", handle="boss", name="Boss", helpers=["researcher"])
    model.will(
        call("ask_agent", handle="researcher", question="Tea?"),
        search(),
        "Tea [cite:1].",
        "Tea is a drink [cite:1].",
    )
    admin.checked(admin.ask("@boss Tea?"))
    complete(admin)
    assert calls(model) == 6 and used(admin) == 6000


def test_plans_steps_and_results_are_counted(member, model, script):  # noqa: F811
    done = Study(member).run()
    assert used(member) == done["usage"]["tokens"] == 1000 * calls(model) == 6000


def test_a_reply_that_fails_or_is_stopped_or_deleted_midway_is_counted(member, model, gate):
    model.will(search(), refusal(400, "No."))
    assert member.ask()["status"] == "failed" and used(member) == 1000

    chat = member.conversation()
    model.will(search(), ["Half of it", gate])
    member.first_text(member.send(conversation=chat))
    eventually(lambda: used(member) == 2000)
    member.ok("DELETE", f"conversations/{chat}/")
    eventually(lambda: used(member) > 2000)


def test_once_it_is_spent_no_door_calls_the_model_and_the_message_is_kept(org, member, model):
    org.set_plan(tokens=500)
    assert member.ask()["status"] == "done", "A reply that has begun finishes."

    chat = member.conversation()
    refused = member.ask("@assistant More?", chat)
    assert (refused["status"], codes(refused)) == ("failed", ["token_limit"])
    assert "An org admin can ask the operator to raise it" in refused["notices"][0]["detail"]
    response = complete(member)
    assert (response.status_code, response.json()["error"]["code"]) == (429, "token_limit")
    assert Study(member).ended()["notice"]["code"] == "token_limit" and calls(model) == 2

    org.set_plan(tokens=5000)
    assert member.wait(member.ok("POST", f"replies/{refused['id']}/retry/")["reply"])["status"] == "done"
    assert member.ok("GET", "usage/")["token_allowance"] == 5000


def test_a_study_stops_at_the_budget_and_resumes(org, member, script, settings):  # noqa: F811
    settings.MAX_RUNNING_STEPS = 1
    org.set_plan(tokens=2000)
    study = report(member, "Acme", "Bolt")
    stopped = study.run()
    assert (stopped["status"], stopped["notice"]["code"], script.searched) == (
        "stopped",
        "token_limit",
        ["Acme"],
    )

    org.set_plan(tokens=7000)
    assert study.do("start").ended()["status"] == "done"
    assert table(member, "Acme").run()["status"] == "done", "Putting a table together needs no model."


def test_a_members_cap_stops_only_that_member(org, admin, member):
    with org.scope():
        set_cap(actor=admin.member, tokens=1000)
        set_cap(actor=admin.member, member=admin.member, tokens=9000)
    for person in (admin, member):
        person.ask()

    assert "An org admin can raise it" in member.ask()["notices"][0]["detail"]
    assert admin.ask()["status"] == "done"
    assert member.ok("GET", "usage/")["your_token_cap"] == 1000


def test_a_new_month_starts_afresh(org, member):
    org.set_plan(tokens=1)
    member.ask()
    with org.scope():
        TokenTally.objects.update(month=(this_month() - timedelta(days=1)).replace(day=1))
    assert used(member) == 0 and member.ask()["status"] == "done"


def test_a_hundred_people_racing_overspend_only_by_what_was_running(org, admin, model, gate):
    people = [org.add() for _ in range(100)]
    org.set_plan(tokens=1000)
    model.otherwise = [gate, "Tea."]
    with ThreadPoolExecutor(25) as pool:
        early = list(pool.map(lambda person: person.send("@assistant Hi"), people[:20]))
        eventually(lambda: calls(model) == 20)
        gate.set()
        people[0].wait(early[0])
        late = list(pool.map(lambda person: person.ask("@assistant Hi"), people))
        ended = list(pool.map(lambda person, reply: person.wait(reply), people, early))

    assert {each["status"] for each in ended} == {"done"} and {codes(each)[0] for each in late} == {
        "token_limit"
    }
    assert used(admin) == 1000 * calls(model) == 20_000


def free_org(server, founder):
    org = Org.__new__(Org)
    org.server = server
    org.row = create_organization(slug=f"free-{secrets.token_hex(5)}", plan=Plan.objects.get(slug="free"))
    org.slug, org.admin = org.row.slug, org.add("admin", founder)
    return org


def test_more_free_organizations_bring_no_more_tokens(server, model):
    name = secrets.token_hex(4)
    model.usage = lambda body: (FREE, 0, 0)
    first = free_org(server, f"{name}@example.com")
    assert first.admin.ask("Hi")["status"] == "done"
    with scope(org=first.row.id):
        delete_organization(actor=first.admin.member, typed_slug=first.slug)

    second = free_org(server, f"{name}+2@example.com")
    refused = second.add().ask("Hi")
    assert "other Free organizations" in refused["notices"][0]["detail"] and used(second.admin) == FREE
    assert free_org(server, f"other-{name}@example.com").admin.ask("Hi")["status"] == "done"
    second.set_plan("team")
    assert second.admin.ask("Hi")["status"] == "done"


def test_admins_are_warned_once_at_80_and_at_100_per_cent(org, admin, mailoutbox):
    org.set_plan(tokens=5000)
    for expected in ([], ["80"], ["80", "100"], ["80", "100"]):
        admin.ask()
        warn_admins()
        subjects = [mail.subject for mail in mailoutbox if admin.email in mail.to]
        assert [
            each.split(": ")[1].partition("% of this month's model tokens")[0] for each in subjects
        ] == expected
    assert "model tokens are used up" in admin.pages().get("/admin/").text


@pytest.mark.parametrize(("name", "cost"), [("gpt-4o", ", $5.75"), ("our-own:7b", "")])
def test_the_home_and_the_operator_show_the_cost_where_it_is_known(org, admin, model, settings, name, cost):
    settings.LLM_MODEL = name
    model.usage = lambda body: (1_000_000, 200_000, 350_000)
    admin.ask("@assistant Hi")

    home = words(admin.pages().get("/admin/"))
    for label in ("@assistant", admin.email):
        assert f"{label} 20% cached{cost} 1,350,000" in home
    listed = words(operator_pages().get(f"/admin/orgs/organization/?q={org.slug}"))
    assert f"Business {cost[2:] or 'price not known'} 1,350,000" in listed


def test_the_shared_budget_is_warned_of(server, model, mailoutbox):
    email = f"{secrets.token_hex(4)}@example.com"
    model.usage = lambda body: (85_000, 0, 1)
    for org in (free_org(server, email), free_org(server, email)):
        org.admin.ask("Hi")

    warn_admins()

    assert ["80%" in each.subject and "170,002" in each.body for each in mailoutbox if email in each.to] == [
        True
    ] * 2


def test_deleting_an_organization_does_not_lose_what_its_running_reply_used(server, model, gate):
    email = f"{secrets.token_hex(4)}@example.com"
    deleted, kept = free_org(server, email), free_org(server, email)
    model.will(["Some text. ", gate])
    deleted.admin.first_text(deleted.admin.send("Hi"))

    with deleted.scope():
        delete_organization(actor=deleted.admin.member, typed_slug=deleted.slug)

    eventually(lambda: used(kept.admin) > 0)


def test_a_call_that_is_stopped_before_any_answer_is_counted(member, model, gate):
    model.will(lambda body: gate.wait(10) and "Hi")
    reply = member.send("Hi")
    eventually(lambda: model.requests)

    member.ok("POST", f"replies/{reply}/stop/")

    assert member.wait(reply)["usage"]["input_tokens"] > 0 and used(member) > 0
