"""A new organization has a row in every app."""

from django.db import transaction
from django_scopes import scope

from agents.built_in import add_built_in_agents
from billing.models import Plan, Subscription
from orgs.models import Organization
from websearch.models import SearchSettings


@transaction.atomic
def create_organization(*, slug: str, plan: Plan, name: str = "") -> Organization:
    org = Organization(slug=slug, name=name or slug.replace("-", " ").title())
    org.full_clean()
    org.save()
    furnish(org, plan)
    return org


def furnish(org: Organization, plan: Plan) -> None:
    with scope(org=org.id):
        Subscription.objects.create(org=org, plan=plan)
        SearchSettings.objects.create(org=org)
        add_built_in_agents(org)
