from argparse import ArgumentParser
from typing import Any

from django.db import transaction
from django_scopes import scope

from console.actions import create_organization
from console.management import base
from orgs.actions import add_member
from orgs.links import password_link
from orgs.models import Member, Role


class Command(base.Command):
    help = "Makes an organization and its first admin, and prints a one-time link to set the password."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--plan", required=True)
        parser.add_argument("--admin", required=True, metavar="EMAIL")
        parser.add_argument("--name", default="")

    @transaction.atomic
    def handle(self, *, slug: str, plan: str, admin: str, name: str, **options: Any) -> None:
        org = create_organization(slug=slug, plan=base.find_plan(plan), name=name)
        with scope(org=org.id):
            member = add_member(actor=Member.operator(org), email=admin, role=Role.ADMIN)
        self.stdout.write(
            f"Made {org}, with {member} as its admin. Web Search is off until an admin agrees to it."
        )
        if member.waits_for:
            self.stdout.write(
                "Someone set up an account for that address without proving it. It gets into this "
                "organization only by the link below, which signs everyone else out of it."
            )
        elif member.user.has_usable_password():
            self.stdout.write("That address already has an account, and its password still works.")
        self.stdout.write(
            f"This link sets the password. It works once, for three days:\n{password_link(member.user)}"
        )
