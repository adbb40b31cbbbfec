"""Migrates, makes an organization that may search, and prints its widget's id and N new members' tokens.

It runs in a process of its own, with the settings of the server that is measured.
"""

import secrets
import sys

import django
from django.core.management import call_command
from django_scopes import scope


def enrol(people: int, *, check_claims: bool = False) -> tuple[str, list[str]]:
    from agents.actions import duplicate_agent
    from agents.models import Agent
    from billing.actions import set_plan
    from billing.models import Plan
    from console.actions import create_organization
    from gateways.widget.actions import change_widget
    from orgs.actions import add_member, create_token
    from orgs.models import Member
    from websearch.actions import change_settings

    plan = Plan.objects.get(slug="business")
    org = create_organization(slug=f"bench-{secrets.token_hex(4)}", plan=plan)
    operator = Member.operator(org)
    with scope(org=org.id):
        set_plan(actor=operator, plan=plan, allowance=1_000_000)
        change_settings(actor=operator, provider="brave", enabled=True, check_claims=check_claims)
        members = [add_member(actor=operator, email=f"p{n}@{org.slug}.example") for n in range(people)]
        author = add_member(actor=operator, email=f"author@{org.slug}.example", role="author")
        agent = duplicate_agent(actor=author, agent=Agent.objects.get(handle=Agent.RESEARCHER))
        limits = dict.fromkeys(("visitor_messages", "daily_messages", "daily_searches"), 1_000_000)
        widget = change_widget(
            actor=author, agent=agent, published=True, origins=["https://shop.example"], **limits
        )
        return str(widget.id), [create_token(actor=member, name="Benchmark") for member in members]


if __name__ == "__main__":
    django.setup()
    call_command("migrate", verbosity=0)
    widget, tokens = enrol(int(sys.argv[1]), check_claims="--check-claims" in sys.argv)
    print(widget, *tokens, sep="\n")
