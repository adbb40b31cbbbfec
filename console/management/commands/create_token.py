from argparse import ArgumentParser
from typing import Any

from django.db import transaction
from django_scopes import scope

from console.management import base
from orgs.actions import add_member, create_token, set_role
from orgs.models import Member, Role


class Command(base.Command):
    help = "Prints a new API token for a member, who is added if new."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("email")
        parser.add_argument(
            "--role", choices=Role.values, help="Default: a present member's own, else member."
        )

    @transaction.atomic
    def handle(self, *, slug: str, email: str, role: str | None, **options: Any) -> None:
        operator = Member.operator(base.find_org(slug))
        with scope(org=operator.org_id):
            member = add_member(actor=operator, email=email, role=role or Role.MEMBER)
            if role:
                set_role(actor=operator, member=member, role=role)
            token = create_token(actor=member, name="From the command line")
        self.stdout.write(
            f"A token for {member} ({member.role}) in {operator.org}. It is shown only now:\n{token}"
        )
