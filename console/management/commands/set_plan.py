from argparse import ArgumentParser
from typing import Any

from django_scopes import scope

from billing.actions import set_plan
from billing.models import Subscription
from console.management import base
from orgs.models import Member


class Command(base.Command):
    help = "Changes an organization's plan."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("plan")
        parser.add_argument(
            "--allowance", type=int, help="Its own searches a month. Without it, the plan's number applies."
        )
        parser.add_argument("--tokens", type=int, help="Its own model tokens a month, likewise.")

    def handle(
        self, *, slug: str, plan: str, allowance: int | None, tokens: int | None, **options: Any
    ) -> None:
        org = base.find_org(slug)
        with scope(org=org.id):
            earlier = Subscription.current().allowance_override
            subscription = set_plan(
                actor=Member.operator(org), plan=base.find_plan(plan), allowance=allowance, tokens=tokens
            )
        has_search = subscription.plan.has_web_search
        searches = f"{subscription.allowance:,} searches a month" if has_search else "no Web Search"
        self.stdout.write(f"{org} is on the {subscription.plan} plan, with {searches}.")
        budget = subscription.token_allowance
        self.stdout.write(
            "Model tokens have no limit." if budget is None else f"It has {budget:,} model tokens a month."
        )
        if allowance is None:
            if earlier is not None:
                self.stdout.write(f"Its own allowance of {earlier:,} is removed. --allowance sets one.")
        elif has_search:
            self.stdout.write(
                f"That is its own allowance, in place of the plan's {subscription.plan.monthly_searches:,}."
            )
        else:
            self.stdout.write(f"Its own allowance of {allowance:,} has no effect on this plan.")
