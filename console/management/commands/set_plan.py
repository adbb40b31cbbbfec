from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import CommandError
from django_scopes import scope

from billing.actions import set_plan
from billing.models import Plan, Subscription
from billing.payments.checkout import can_buy
from billing.payments.subscriptions import hand_back_to_stripe, still_paying
from console.management import base
from orgs.models import Member


class Command(base.Command):
    help = "Changes an organization's plan."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("plan", nargs="?")
        parser.add_argument(
            "--allowance", type=int, help="Its own searches a month. Without it, the plan's number applies."
        )
        parser.add_argument("--tokens", type=int, help="Its own model tokens a month, likewise.")
        parser.add_argument(
            "--stripe", action="store_true", help="In place of a plan: lets Stripe set the plan again."
        )

    def handle(
        self,
        *,
        slug: str,
        plan: str | None,
        allowance: int | None,
        tokens: int | None,
        stripe: bool,
        **options: Any,
    ) -> None:
        gives_numbers = (allowance, tokens) != (None, None)
        if stripe == bool(plan) or (stripe and gives_numbers):
            raise CommandError("Name a plan, or give --stripe alone.")
        operator = Member.operator(base.find_org(slug))
        with scope(org=operator.org_id):
            if not plan:
                subscription = hand_back_to_stripe(actor=operator)
                self.stdout.write(f"{operator.org} is on the {subscription.plan} plan. Stripe sets it now.")
                return
            earlier = Subscription.current()
            # Naming its present plan takes it from Stripe, unless that is only to set a number.
            subscription = set_plan(
                actor=operator,
                plan=base.find_plan(plan),
                allowance=allowance,
                tokens=tokens,
                take_over=plan != Plan.FREE and not gives_numbers,
            )
            self.describe(subscription, earlier.allowance_override)
            if tokens is None and earlier.token_override is not None:
                self.stdout.write(
                    f"Its own budget of {earlier.token_override:,} is removed. --tokens sets one."
                )
            if can_buy(subscription):
                self.stdout.write(
                    "Stripe can still change this plan. These numbers apply only while it has it."
                )
            if settings.STRIPE_SECRET_KEY and subscription.is_set_by_operator:
                self.stdout.write(f"Stripe will not change this plan until `set_plan {slug} --stripe`.")
                if warning := still_paying():
                    self.stdout.write(warning)

    def describe(self, subscription: Subscription, earlier: int | None) -> None:
        org, allowance = subscription.org, subscription.allowance_override
        has_search = subscription.plan.has_web_search
        searches = f"{subscription.allowance:,} searches a month" if has_search else "no Web Search"
        self.stdout.write(f"{org} is on the {subscription.plan} plan, with {searches}.")
        if allowance is None:
            if earlier is not None:
                self.stdout.write(f"Its own allowance of {earlier:,} is removed. --allowance sets one.")
        elif has_search:
            self.stdout.write(
                f"That is its own allowance, in place of the plan's {subscription.plan.monthly_searches:,}."
            )
        else:
            self.stdout.write(f"Its own allowance of {allowance:,} has no effect on this plan.")
        budget = subscription.token_allowance
        self.stdout.write(
            "Model tokens have no limit." if budget is None else f"It has {budget:,} model tokens a month."
        )
