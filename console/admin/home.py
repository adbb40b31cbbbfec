"""The org admin's home. Counts only: no query and no conversation is read here."""

from calendar import monthrange
from typing import Any

from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from agents.llm.endpoint import model_is_set
from billing import tallies
from billing.allowance import usage
from billing.models import Month, Tally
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

TOP_N = 8


@site.page("", needs_org=False)
def index(request: MemberRequest) -> HttpResponse:
    if not request.member:
        return redirect("admin:orgs_organization_changelist")
    policy, blocked = Policy.current(), org_rules().blocked
    checklist = _checklist(policy)
    is_set_up = all(done or "optional" in step for done, step, _ in checklist)
    return site.render(
        request,
        "console/home.html",
        "Home",
        search=policy.settings,
        plan=policy.subscription.plan,
        is_on=not policy.disabled_notice(),
        usage=usage(),
        checklist=[] if is_set_up else checklist,
        days=_daily_chart(),
        by_agent=[
            (f"@{t.key}" if t.key else "Direct searches", t.count)
            for t in tallies.top_counts(Tally.AGENT, limit=TOP_N)
        ],
        by_member=_by_member(),
        cited=[
            (t.key, t.count, matching_site(t.key, blocked))
            for t in tallies.top_counts(Tally.CITED, limit=TOP_N)
        ],
        screened=[(SCREENED_KINDS[t.key], t.count) for t in tallies.top_counts(Tally.SCREENED)],
        widgets=[(f"@{t.key}", t.count) for t in tallies.top_counts(Tally.WIDGET, limit=TOP_N)],
        failures=[_failure(tally) for tally in tallies.top_counts(Tally.FAILURE, limit=TOP_N)],
    )


def _checklist(policy: Policy) -> list[tuple[bool, str, str]]:
    search, page = policy.settings, reverse("admin:web_search")
    sites_page = reverse("admin:add_sites", args=["blocked"])
    has_colleagues = Member.objects.filter(is_active=True)[1:].exists() or Invitation.objects.exists()
    has_provider = search.service.is_configured_with(find_key(search.provider))
    return [
        (model_is_set(), "Have the operator set a model (LLM_BASE_URL and LLM_MODEL)", ""),
        (has_provider, "Choose a search provider and give it a key", page),
        (not policy.disabled_notice(), "Read what is sent, and switch Web Search on", page),
        (Month.objects.filter(used__gt=0).exists(), "Ask @researcher a first question", "/"),
        (SiteRule.objects.exists(), "Block or allow sites (optional)", sites_page),
        (has_colleagues, "Invite your colleagues", reverse("admin:invite")),
    ]


def _daily_chart() -> dict[str, Any]:
    month = tallies.this_month()
    counts = {int(tally.key): tally.count for tally in tallies.top_counts(Tally.DAY)}
    days = range(1, monthrange(month.year, month.month)[1] + 1)
    return {
        "most": max(counts.values(), default=0),
        "bars": [(month.replace(day=d), counts.get(d, 0)) for d in days],
    }


def _by_member() -> list[tuple[str, int]]:
    counts = tallies.top_counts(Tally.MEMBER, limit=TOP_N)
    members = Member.objects.filter(id__in=[tally.key for tally in counts if tally.key])
    emails = {str(id): email for id, email in members.values_list("id", "user__email")}
    return [(emails.get(tally.key, "Widget visitors"), tally.count) for tally in counts]


def _failure(tally: Tally) -> dict[str, Any]:
    provider, code, hint = tally.key.split(" ", 2)
    return {
        "count": tally.count,
        "last_at": tally.last_at,
        "advice": advice_for(code, PROVIDERS[provider], hint),
    }
