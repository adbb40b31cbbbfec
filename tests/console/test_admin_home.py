import re
from itertools import chain
from uuid import uuid4

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils.html import escape

from agents.models import Agent
from billing import tallies
from billing.actions import set_cap
from billing.allowance import next_reset
from billing.models import Tally
from console.admin_menu import OPERATOR_MENU, ORG_MENU
from orgs import invitations
from tests.admin_pages import new_email, operator_pages, post, remove, search, words
from tests.billing.test_mails import spend
from tests.fakes.brave import error
from tests.people import cited, eventually

AGENTS = "/admin/agents/agent/"


def home(admin):
    return words(admin.pages().get("/admin/"))


def test_a_new_organization_sees_search_off_and_what_to_do_first(new_org):
    page = home(new_org().admin)
    assert "Web Search Off" in page
    assert "Read what is sent, and switch Web Search on Ask @researcher a first question" in page


def test_the_checklist_goes_once_its_steps_are_done(admin, member):
    assert "switch Web Search on (done)" in home(admin)
    search(member)
    assert "Getting started" not in home(admin)


def test_use_is_counted_by_day_agent_and_member_without_the_query(admin, member):
    member.ask("@researcher what is oolong?")
    search(member)
    search(admin)
    response = admin.pages().get("/admin/")
    page = words(response)
    assert "3 of 5,000 searches" in page
    assert f"Starts again on {next_reset():%B} 1, 00:00 UTC" in page
    assert sum(count for _, count, _ in response.context["days"]["bars"]) == 3
    assert "Searches by agent Direct searches 2 @researcher 1" in page
    assert f"Searches by member {member.email} 2 {admin.email} 1" in page
    assert "oolong" not in page


def test_c7_agents_counted_by_id_are_shown_by_handle(org, admin, agent):
    counts = {str(agent.row.id): 3, "support": 1, str(uuid4()): 2, "retired": 1}
    tallies.add(org.row.id, [(Tally.AGENT, key, count) for key, count in counts.items()])
    assert "Searches by agent @support 4 Deleted agents 2 @retired 1" in home(admin)


def test_f5_the_meter_says_when_the_allowance_is_nearly_or_wholly_spent(org, admin):
    org.set_plan(allowance=10)
    spend(org, 7)
    assert "used up" not in home(admin)
    spend(org, 1)
    assert "searches are nearly used up" in home(admin)
    spend(org, 2)
    assert "searches are used up" in home(admin)
    assert "Web Search On, no searches left" in home(admin)


def test_f5_the_checklist_names_settings_only_to_the_operator(org, admin, settings):
    settings.LLM_BASE_URL = settings.LLM_MODEL = ""
    operator = operator_pages()
    post(operator, "/admin/enter/", org=org.row.id)
    assert "LLM_BASE_URL" in words(operator.get("/admin/"))
    assert "Have the operator set a model" in home(admin) and "LLM_" not in home(admin)


def test_f5_each_page_has_the_name_that_the_menu_gives_it(org):
    operator = operator_pages()
    post(operator, "/admin/enter/", org=org.row.id)
    for title, _, name, _ in chain(*(ORG_MENU | OPERATOR_MENU).values()):
        heading = re.search(r"<h1.*?</h1>", operator.get(reverse(f"admin:{name}")).text, re.S)[0]
        assert escape(title).lower() in heading.lower()


def test_a_cited_site_is_blocked_in_one_click(admin):
    assert cited(admin.ask()) == ["a.example/tea"]
    eventually(lambda: "a.example 1 Block" in home(admin))
    assert "a.example 1 Blocked" in words(post(admin.pages(), "/admin/sites/block/", site="a.example"))
    assert cited(admin.ask()) == ["b.example/tea"]


@pytest.mark.parametrize(
    ("status", "code", "advice"),
    [
        (422, "SUBSCRIPTION_TOKEN_INVALID", "Replace the key"),
        (429, "QUOTA_LIMITED", "Raise it in your account"),
    ],
)
def test_a_failure_comes_with_its_cure(admin, brave, status, code, advice):
    brave.will(error(status, code))
    search(admin)
    assert advice in home(admin)


def test_a_missing_key_comes_with_its_cure(admin, settings):
    settings.BRAVE_API_KEY = ""
    search(admin)
    assert "Brave Search is not set up" in home(admin)


def test_skills_lead_to_the_web_search_page(admin):
    pages = admin.pages()
    assert "Web Search" in words(pages.get("/admin/agents/skill/"))
    assert pages.get("/admin/agents/skill/web_search/change/").url == "/admin/web-search/"


def test_built_in_agents_are_read_only_in_bulk_too(org, admin):
    pages = admin.pages()
    admin.ok("POST", "agents/", handle="news", name="News")
    with org.scope():
        *built_in, own = Agent.objects.all()
    assert "cannot be removed" in words(remove(pages, AGENTS, [*built_in, own], confirm=False))
    assert remove(pages, AGENTS, [*built_in, own]).status_code == 403
    for page in ("change", "delete"):
        assert post(pages, f"{AGENTS}{built_in[0].id}/{page}/", post="yes", name="Mine").status_code == 403
    remove(pages, AGENTS, [own])
    assert [agent["handle"] for agent in admin.ok("GET", "agents/")["results"]] == ["assistant", "researcher"]


def add_rows(org, numbers):
    for number in numbers:
        person, actor = org.add(), org.admin.member
        org.admin.ok("POST", "agents/", handle=f"agent-{number}", name="Agent")
        with org.scope():
            set_cap(actor=actor, member=person.member, searches=5)
            invitations.invite(actor=actor, email=new_email(), role="member", base_url="")
            keys = {
                Tally.MEMBER: str(person.member.id),
                Tally.CITED: f"{number}.example",
                Tally.AGENT: str(number),
            }
            tallies.add(org.row.id, [(kind, key, 1) for kind, key in keys.items()])
    sites = [f"{number}.example" for number in range(numbers.stop)]
    org.configure(blocked_domains=sites, allowed_domains=sites)


def query_counts(client, paths):
    counts = {}
    for path in paths:
        with CaptureQueriesContext(connection) as queries:
            assert client.get(f"/admin/{path}").status_code == 200
        counts[path] = len(queries)
    return counts


def test_query_counts_do_not_grow_with_rows(org, new_org):
    lists = ["orgs/member/", "orgs/invitation/", "orgs/auditevent/", "agents/agent/", "agents/skill/"]
    lists += ["websearch/blockedsite/", "websearch/allowedsite/", "websearch/blockedsite/export/"]
    visits = [
        (org.admin.pages(), [*lists, "", "allowance/", "web-search/"]),
        (operator_pages(), [*lists, "orgs/organization/", "orgs/user/", "billing/plan/"]),
    ]
    add_rows(org, range(1))
    few = [query_counts(*visit) for visit in visits]
    add_rows(org, range(1, 12))
    new_org()
    assert [query_counts(*visit) for visit in visits] == few
    assert max(count for counts in few for count in counts.values()) <= 20
