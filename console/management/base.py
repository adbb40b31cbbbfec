"""What Citewell's commands share."""

from typing import Any

from django.core.exceptions import ValidationError
from django.core.management import BaseCommand, CommandError
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor

from billing.models import Plan
from core.addresses import parse_address
from orgs.models import Organization

NOT_PREPARED = "The database is not prepared. Run `citewell migrate` (or `citewell demo`)."


def has_pending_migrations() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


class Command(BaseCommand):
    """Reports what is wrong in a sentence, where Django would print a traceback."""

    requires_system_checks: list[str] = []
    needs_tables = True

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            if self.needs_tables and has_pending_migrations():
                raise CommandError(NOT_PREPARED)
            return super().execute(*args, **options)
        except ValidationError as error:
            raise CommandError(" ".join(error.messages)) from None
        except DatabaseError as error:
            raise CommandError(f"The database failed: {error}\n`citewell doctor` may say more.") from None


def find_org(slug: str) -> Organization:
    if org := Organization.objects.filter(slug=slug).first():
        return org
    raise CommandError(f"There is no organization {slug!r}. `citewell create_org` makes one.")


def find_plan(slug: str) -> Plan:
    if plan := Plan.objects.filter(slug=slug.lower()).first():
        return plan
    plans = ", ".join(Plan.objects.values_list("slug", flat=True))
    raise CommandError(f"There is no plan {slug!r}. The plans are {plans}.")


def without_password(url: str) -> str:
    """The URL without any credentials, for printing."""
    address = parse_address(url)
    return address.url.rstrip("/") if address else url
