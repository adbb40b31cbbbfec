"""The org admin's home. Counts only: no query and no conversation is read here."""

import re
from calendar import monthrange
from collections import Counter
from dataclasses import astuple, dataclass
from typing import Any

from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from agents.models import Agent
from agents.own_model.choice import OrgModels, subscription_with_model
from billing import tallies
from billing.allowance import usage
from billing.models import Month, Tally
from billing.tokens import Budget
from console.admin.token_use import MOST_DAYS, TOP_N, member_names, token_use
from orgs.admin_site import site
from orgs.auth import MemberRequest
from orgs.models import Invitation, Member
from websearch.keys import find_key
from websearch.models import SiteRule
from websearch.policy import Policy, org_rules
from websearch.probe import advice_for
from websearch.providers import PROVIDERS
from websearch.search import SCREENED_KINDS
from websearch.sites import matching_site

_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


@dataclass(frozen=True, slots=True)
class SetupStep:
    done: bool
    text: str
    link: str = ""
    optional: bool = False


@site.page("", needs_org=False)
def index(request: MemberRequest) -> HttpResponse:
    if not request.member:
        return redirect("admin:orgs_organization_changelist")
    policy, blocked = Policy.current(subscription_with_model()), org_rules().blocked
    checklist = _checklist(policy, for_operator=request.user.is_superuser)
    is_set_up = all(step.done or step.optional for step in checklist)
    searches, widget_messages = _by_agent(Tally.AGENT, Tally.WIDGET)
    spent = token_use()
    kinds = (Tally.DAY, Tally.MEMBER, Tally.CITED, Tally.SCREENED, Tally.FAILURE)
    top = tallies.top_of_each_kind(Tally.objects.filter(kind__in=kinds, count__gt=0), "count", MOST_DAYS)
    return site.render(
        request,
        "console/home.html",
        "Home",
        search=policy.settings,
        plan=policy.subscription.plan,
        is_on=not policy.disabled_notice(),
        usage=usage(),
        checklist=[] if is_set_up else checklist,
        tokens=Budget.of(policy.subscription).use(),
        token_total=spent["total"],
        token_days=_daily_chart({day: (line.tokens, line.remark) for day, line in spent["days"].items()}),
        token_agents=[astuple(line) for line in spent["agents"]],
        token_members=[astuple(line) for line in spent["members"]],
        days=_daily_chart({int(each.key): (each.count, "") for each in top[Tally.DAY]}),
        by_agent=searches,
        by_member=_by_member(top[Tally.MEMBER][:TOP_N]),
        cited=[(t.key, t.count, matching_site(t.key, blocked)) for t in top[Tally.CITED][:TOP_N]],
        screened=[(SCREENED_KINDS[t.key], t.count) for t in top[Tally.SCREENED]],
        widgets=widget_messages,
        failures=[_failure(tally) for tally in top[Tally.FAILURE][:TOP_N]],
    )


def _checklist(policy: Policy, *, for_operator: bool) -> list[SetupStep]:
    search, page = policy.settings, reverse("admin:web_search")
    sites_page = reverse("admin:add_sites", args=["blocked"])
    has_colleagues = Member.objects.filter(is_active=True)[1:].exists() or Invitation.objects.exists()
    has_provider = search.service.is_configured_with(find_key(search.provider))
    set_model = (
        "Set a model (LLM_BASE_URL and LLM_MODEL)"
        if for_operator
        else "Have the operator set a model, or add your own"
    )
    model = SetupStep(OrgModels.of(policy.subscription).is_set, set_model, reverse("admin:own_model"))
    invite = SetupStep(has_colleagues, "Invite your colleagues", reverse("admin:invite"))
    if not policy.subscription.plan.has_web_search:
        upgrade = SetupStep(False, "Choose a plan with Web Search", reverse("admin:plans"), optional=True)
        return [model, upgrade, invite]
    return [
        model,
        SetupStep(has_provider, "Choose a search provider and give it a key", page),
        SetupStep(not policy.disabled_notice(), "Read what is sent, and switch Web Search on", page),
        SetupStep(Month.objects.filter(used__gt=0).exists(), "Ask @researcher a first question", "/"),
        SetupStep(SiteRule.objects.exists(), "Block or allow sites", sites_page, optional=True),
        invite,
    ]


def _daily_chart(counts: dict[int, tuple[int, str]]) -> dict[str, Any]:
    """Each day has a count and a remark."""
    month = tallies.this_month()
    days = range(1, monthrange(month.year, month.month)[1] + 1)
    return {
        "most": max((count for count, _ in counts.values()), default=0),
        "bars": [(month.replace(day=day), *counts.get(day, (0, ""))) for day in days],
    }


def _by_agent(*kinds: str) -> list[list[tuple[str, int]]]:
    """The top agents of each kind. A key is an id or a handle, and one agent can have a row of each."""
    handles = {str(id): handle for id, handle in Agent.objects.values_list("id", "handle")}
    counts = {kind: Counter[str]() for kind in kinds}
    rows = Tally.objects.filter(month=tallies.this_month(), kind__in=kinds, count__gt=0)
    for tally in rows.order_by("key"):
        counts[tally.kind][_agent_label(tally.key, handles)] += tally.count
    return [counts[kind].most_common(TOP_N) for kind in kinds]


def _agent_label(key: str, handles: dict[str, str]) -> str:
    if _ID.fullmatch(key) and key not in handles and key not in handles.values():
        return "Deleted agents"
    return f"@{handles.get(key, key)}" if key else "Direct searches"


def _by_member(counts: list[Tally]) -> list[tuple[str, int]]:
    names = member_names(tally.key for tally in counts)
    return [(names[tally.key], tally.count) for tally in counts]


def _failure(tally: Tally) -> dict[str, Any]:
    provider, code, hint = tally.key.split(" ", 2)
    return {
        "count": tally.count,
        "last_at": tally.last_at,
        "advice": advice_for(code, PROVIDERS[provider], hint),
    }
