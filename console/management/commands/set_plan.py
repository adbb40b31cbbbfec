from argparse import ArgumentParser
from typing import Any

from django_scopes import scope

from billing.actions import set_plan
from console.management import base
from orgs.models import Member


class Command(base.Command):
    help = "Changes an organization's plan."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("plan")
        parser.add_argument("--allowance", type=int, help="Searches a month. Without it, the plan's number.")

    def handle(self, *, slug: str, plan: str, allowance: int | None, **options: Any) -> None:
        org = base.find_org(slug)
        with scope(org=org.id):
            subscription = set_plan(
                actor=Member.operator(org), plan=base.find_plan(plan), allowance=allowance
            )
        has_search = subscription.plan.has_web_search
        searches = f"{subscription.allowance:,} searches a month" if has_search else "no Web Search"
        self.stdout.write(f"{org} is on the {subscription.plan} plan, with {searches}.")
