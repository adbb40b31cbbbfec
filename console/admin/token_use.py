"""This month's model tokens, for the admin's home."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from agents.models import Agent
from billing.models import TokenTally
from billing.tallies import top_of_each_kind
from billing.tokens import cost_of
from orgs.models import Member

TOP_N = 8
MOST_DAYS = 31
_SUMS = ("tokens", "input", "cached", "priced", "cost")


@dataclass(frozen=True, slots=True)
class Line:
    label: str
    tokens: int
    # Such as "40% cached, $1.20".
    remark: str

    @classmethod
    def of(cls, label: str, tallies: Iterable[TokenTally]) -> "Line":
        rows = [[getattr(each, name) for name in _SUMS] for each in tallies]
        tokens, given, cached, priced, cost = map(sum, zip(*rows, [0] * len(_SUMS), strict=True))
        remarks = [f"{cached / given:.0%} cached", cost_of(tokens, priced, cost)] if given else []
        return cls(label, tokens, ", ".join(filter(None, remarks)))


def token_use() -> dict[str, Any]:
    top = top_of_each_kind(TokenTally.objects.exclude(kind=TokenTally.BUDGET), "tokens", MOST_DAYS)
    days, agents, members = top[TokenTally.DAY], top[TokenTally.AGENT][:TOP_N], top[TokenTally.MEMBER][:TOP_N]
    handles = {str(each.id): str(each) for each in Agent.objects.only("handle")}
    handles[str(None)] = "Tests of your model"
    people = member_names(each.key for each in members)
    return {
        "total": Line.of("", days),
        "days": {int(each.key): Line.of("", [each]) for each in days},
        "agents": [Line.of(handles.get(each.key, "A deleted agent"), [each]) for each in agents],
        "members": [Line.of(people[each.key], [each]) for each in members],
    }


def member_names(keys: Iterable[str]) -> dict[str, str]:
    """By a tally's key."""
    found = Member.objects.filter(id__in=list(filter(None, keys))).select_related("user")
    return {"": "Widget visitors"} | {str(each.id): each.user.name or each.user.email for each in found}
