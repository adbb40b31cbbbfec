"""The sample organization."""

from dataclasses import dataclass

from django.db import connection, transaction
from django.utils.crypto import salted_hmac
from django_scopes import scope

from billing.models import Plan, Subscription
from console.actions import create_organization
from orgs.actions import add_member
from orgs.models import Member, Organization, Role
from websearch.actions import change_settings
from websearch.providers import PROVIDERS, SearchService

SLUG = "demo"
EMAIL = "admin@demo.example"


@dataclass(frozen=True, slots=True)
class DemoSetup:
    service: SearchService
    password: str | None  # None once someone has changed it


def is_first_run() -> bool:
    return not connection.introspection.table_names()


@transaction.atomic
def prepare() -> DemoSetup:
    """Creates the demo organization if needed, and selects a provider with a key, else the offline index."""
    org = Organization.objects.filter(slug=SLUG).first()
    org = org or create_organization(slug=SLUG, name="Demo", plan=Plan.objects.get(slug="business"))
    operator = Member.operator(org)
    provider = next(slug for slug, service in PROVIDERS.items() if service.is_set_up)
    with scope(org=org.id):
        user = add_member(actor=operator, email=EMAIL, role=Role.ADMIN).user
        has_web_search = Subscription.current().plan.has_web_search
        change_settings(actor=operator, provider=provider, enabled=has_web_search)

    # Derived from SECRET_KEY, so that it can be printed again without being stored.
    password = salted_hmac("demo password", str(user.id), algorithm="sha256").hexdigest()[:16]
    if not user.has_usable_password():
        user.set_password(password)
        user.save()
    return DemoSetup(PROVIDERS[provider], password if user.check_password(password) else None)
