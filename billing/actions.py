from django.core.exceptions import PermissionDenied
from django.db import transaction

from billing.models import Plan, Subscription
from orgs.actions import lock_organization
from orgs.audit import record_change
from orgs.models import Member


@transaction.atomic
def set_plan(*, actor: Member, plan: Plan, allowance: int | None = None) -> Subscription:
    if actor.user_id and not actor.user.is_superuser:
        raise PermissionDenied("Only the operator can change a plan or an allowance.")
    lock_organization(actor)
    subscription = Subscription.current()
    before = {"plan": subscription.plan.slug, "allowance": subscription.allowance}
    subscription.plan, subscription.allowance_override = plan, allowance
    subscription.clean_fields()
    subscription.save()
    after = {"plan": plan.slug, "allowance": subscription.allowance}
    record_change(actor, "plan.changed", actor.org, before=before, after=after)
    return subscription
