import gzip
import os
from argparse import ArgumentParser
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from django.apps import apps
from django.core import serializers
from django.core.management import CommandError
from django.core.serializers.json import DjangoJSONEncoder
from django.db import connection, transaction
from django.db.models import Model
from django_scopes import scopes_disabled

from console.management import base
from orgs.models import Receipt

# Apps whose rows `migrate` recreates or nothing needs.
LEFT_OUT = ("contenttypes", "auth", "admin", "sessions")


class MicrosecondEncoder(DjangoJSONEncoder):
    """Django's encoder truncates times to milliseconds, which would reorder a message's replies."""

    def default(self, value: Any) -> Any:
        return value.isoformat() if isinstance(value, datetime) else super().default(value)


class Command(base.Command):
    help = "Writes all data to FILE.jsonl.gz, which `load` reads into either kind of database."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file")

    def handle(self, *, file: str, **options: Any) -> None:
        if not file.endswith(".jsonl.gz"):
            raise CommandError("Give the file a name that ends in .jsonl.gz.")
        try:
            output = open(file, "xb", opener=lambda path, flags: os.open(path, flags, 0o600))  # noqa: SIM115
        except OSError as error:
            raise CommandError(f"Cannot write {file}: {error.strerror}.") from None
        with (
            output,
            gzip.open(output, "wt", encoding="utf-8") as stream,
            transaction.atomic(),
            scopes_disabled(),
        ):
            if connection.vendor == "postgresql":
                connection.cursor().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            serializers.serialize("jsonl", _rows(), stream=stream, cls=MicrosecondEncoder)
        self.stdout.write(f"Wrote {file}. It holds every conversation: keep it private.")


def _rows() -> Iterator[Model]:
    for model in apps.get_models():
        if model._meta.app_label not in LEFT_OUT and not model._meta.proxy and model is not Receipt:
            yield from model._base_manager.order_by("pk").iterator(chunk_size=200)
