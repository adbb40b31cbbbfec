import zlib
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError, call_command
from django.core.serializers.base import DeserializationError
from django.db import transaction
from django_scopes import scopes_disabled

from billing.models import Plan
from console.management import base
from conversations.search.triggers import start_afresh
from orgs.models import Organization, User


class Command(base.Command):
    help = "Reads what `dump` wrote into a database that is migrated and still empty."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *, file: Path, **options: Any) -> None:
        if not file.is_file():
            raise CommandError(f"There is no file {file}.")
        if Organization.objects.exists() or User.objects.exists():
            raise CommandError("This database already has data. Load into an empty one.")
        try:
            with transaction.atomic(), scopes_disabled():
                Plan.objects.all().delete()  # The dump has them, under its own ids.
                call_command("loaddata", str(file.resolve()), stdout=self.stdout)
                if not Plan.objects.exists():
                    raise DeserializationError
                start_afresh()  # A dump's rows are not in order of time.
        except (DeserializationError, EOFError, OSError, zlib.error):
            raise CommandError(
                f"Nothing was loaded: {file} is damaged, or is not a dump by this or an earlier version."
            ) from None
