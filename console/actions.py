"""Creating and deleting an organization, which touch every app, and setting its retention period."""

from django.core.exceptions import ValidationError
from django.db import transaction
from django_scopes import scope

from agents.built_in import add_built_in_agents
from agents.knowledge.tasks import start_erasing
from billing.models import Plan, Subscription
from billing.payments.checkout import cancel_subscriptions
from core.erasing import delete_in_batches, empty_log
from gateways.models import Widget
from orgs.access import announce_change
from orgs.audit import record_change
from orgs.models import Member, Organization, User
from websearch.models import SearchSettings


@transaction.atomic
def create_organization(*, slug: str, plan: Plan, name: str = "") -> Organization:
    org = Organization(slug=slug, name=name or slug.replace("-", " ").title())
    org.full_clean()
    org.save()
    create_org_defaults(org, plan)
    return org


def create_org_defaults(org: Organization, plan: Plan) -> None:
    with scope(org=org.id):
        Subscription.objects.create(org=org, plan=plan)
        SearchSettings.objects.create(org=org)
        add_built_in_agents(org)


@transaction.atomic
def set_retention(*, actor: Member, days: int | None) -> None:
    actor.require_admin()
    before = {"days": actor.org.keep_days}
    record_change(actor, "retention.changed", actor.org, before=before, after={"days": days})
    Organization.objects.filter(id=actor.org_id).update(keep_days=days)


def delete_organization(*, actor: Member, typed_slug: str) -> None:
    actor.require_admin()
    if typed_slug != actor.org.slug:
        raise ValidationError({"slug": f"That is not {actor.org.slug}, so nothing was deleted."})
    cancel_subscriptions(actor=actor)
    user_ids = list(Member.objects.values_list("user_id", flat=True))
    Member.objects.exclude(id=actor.id).update(is_active=False)
    Widget.objects.update(published=False)
    announce_change(actor.org_id)
    delete_in_batches(
        Organization.objects.filter(id=actor.org_id), last=[Member, Subscription, SearchSettings]
    )
    announce_change(actor.org_id)
    with scope(org=None):
        former_members = User.objects.filter(id__in=user_ids, is_superuser=False)
        former_members.exclude(id__in=Member.objects.values("user")).delete()
    empty_log()
    start_erasing(actor.org_id)
