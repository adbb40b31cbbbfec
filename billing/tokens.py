"""The monthly budget of model tokens.

What a reply will use is not known beforehand, so nothing is reserved: a reply starts only while some of the
budget is left, and then finishes.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC
from decimal import Decimal
from uuid import UUID

from django.utils import timezone
from django.utils.crypto import salted_hmac

from billing.allowance import reset_notice
from billing.models import FreeTokens, Plan, Subscription, TokenTally
from billing.payments.checkout import can_buy
from billing.tallies import KEY, this_month
from core.counters import add_up
from orgs.models import Member

COST_UNITS_A_DOLLAR = 10**9


class BudgetSpent(Exception):
    """Its message says who can raise the budget."""


@dataclass(frozen=True, slots=True)
class Spend:
    """One model call's."""

    input: int
    cached: int
    output: int
    # In US dollars. None if the price is not known.
    cost: Decimal | None
    # Calls of an organization's own model spend none of its budget.
    is_operators: bool = True


@dataclass(frozen=True, slots=True)
class TokenUse:
    used: int
    allowance: int | None
    used_by_you: int
    your_cap: int | None
    # The other Free organizations of its founder have used some of it.
    is_shared: bool


@dataclass(frozen=True, slots=True)
class Budget:
    """An organization's, as one member draws on it."""

    subscription: Subscription
    member_id: UUID | None
    # Set where it is shared by all of one founder's organizations.
    founder: str

    @classmethod
    def of(cls, subscription: Subscription, member_id: UUID | None = None) -> "Budget":
        is_shared = subscription.plan.slug == Plan.FREE and subscription.token_override is None
        return cls(subscription, member_id, _founder() if is_shared else "")

    def use(self) -> TokenUse:
        month, member = this_month(), str(self.member_id)
        rows = TokenTally.objects.filter(month=month, kind=TokenTally.BUDGET, key__in=("", member))
        used: dict[str, int] = dict(rows.values_list("key", "tokens"))
        own = in_all = used.get("", 0)
        if self.founder and (shared := FreeTokens.objects.filter(month=month, founder=self.founder).first()):
            in_all = max(own, shared.tokens)
        cap = self.subscription.token_cap_of(self.member_id)
        return TokenUse(in_all, self.subscription.token_allowance, used.get(member, 0), cap, in_all > own)

    def require_some_left(self) -> None:
        if (
            self.subscription.token_allowance is None
            and self.subscription.token_cap_of(self.member_id) is None
        ):
            return
        use = self.use()
        if use.allowance is not None and use.used >= use.allowance:
            shared = ", which it shares with its founder's other Free organizations" if use.is_shared else ""
            can_upgrade = can_buy(self.subscription) and self.subscription.token_override is None
            who = (
                "An org admin can upgrade the plan"
                if can_upgrade
                else "An org admin can ask the operator to raise it"
            )
            raise BudgetSpent(
                f"Your organization has used this month's model tokens{shared}. {reset_notice()} {who}."
            )
        if use.your_cap is not None and use.used_by_you >= use.your_cap:
            raise BudgetSpent(
                f"You have used your share of this month's model tokens ({use.your_cap:,}). {reset_notice()} "
                "An org admin can raise it."
            )

    def count(self, agent_id: UUID | None, spends: Sequence[Spend]) -> None:
        today, member = timezone.now().astimezone(UTC).date(), str(self.member_id or "")
        budgeted = [each for each in spends if each.is_operators]
        groups = {
            (TokenTally.DAY, str(today.day)): spends,
            (TokenTally.AGENT, str(agent_id)): spends,
            (TokenTally.MEMBER, member): spends,
            (TokenTally.BUDGET, member): budgeted,
            (TokenTally.BUDGET, ""): budgeted,
        }
        month = today.replace(day=1)
        rows = [
            {"org_id": self.subscription.org_id, "month": month, "kind": kind, "key": key, **_sums(group)}
            for (kind, key), group in groups.items()
            if group
        ]
        add_up(TokenTally, rows, key=KEY, sums=_sums([]))
        self.count_for_founder(spends)

    def count_for_founder(self, spends: Sequence[Spend]) -> None:
        """This count outlasts the organization."""
        if self.founder and (budgeted := [each for each in spends if each.is_operators]):
            row = {"month": this_month(), "founder": self.founder, "tokens": _sums(budgeted)["tokens"]}
            add_up(FreeTokens, [row], key=["month", "founder"], sums=["tokens"])


def _sums(spends: Sequence[Spend]) -> dict[str, int]:
    return {
        "tokens": sum(each.input + each.output for each in spends),
        "input": sum(each.input for each in spends),
        "cached": sum(each.cached for each in spends),
        "priced": sum(each.input + each.output for each in spends if each.cost is not None),
        "cost": round(sum(each.cost or 0 for each in spends) * COST_UNITS_A_DOLLAR),
    }


def _founder() -> str:
    """The first member, even if they have left. A +tag in their address makes no new person."""
    email = Member.objects.order_by("created_at").values_list("user__email", flat=True).first()
    return (
        salted_hmac("founder", re.sub(r"\+[^@]*", "", email), algorithm="sha256").hexdigest() if email else ""
    )


def cost_of(tokens: int, priced: int, cost: int) -> str:
    """Empty if no price is known."""
    if tokens and not priced:
        return ""
    amount = cost / COST_UNITS_A_DOLLAR
    known = "under $0.01" if 0 < amount < 0.005 else f"${amount:,.2f}"
    return known if priced == tokens else f"{known} for the {priced / tokens:.0%} with a known price"
