from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from console.management import base
from orgs.links import password_link
from orgs.models import User


class Command(base.Command):
    help = "Prints a one-time link with which a person sets a new password."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("email")

    def handle(self, *, email: str, **options: Any) -> None:
        user = User.objects.filter(email=email.strip().lower()).first()
        if user is None:
            raise CommandError(f"There is no account for {email}.")
        self.stdout.write(password_link(user))
