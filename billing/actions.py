from django.db import transaction
from django_scopes import scope

from billing.allowance import sync_month_allowance
from billing.models import Plan, Subscription
from orgs.actions import lock_organization
from orgs.audit import record_change
from orgs.models import Member, User


@transaction.atomic
def set_plan(*, actor: Member, plan: Plan, allowance: int | None = None) -> Subscription:
    actor.require_operator()
    lock_organization(actor)
    subscription = Subscription.current()
    before = {"plan": subscription.plan.slug, "allowance": subscription.allowance}
    subscription.plan, subscription.allowance_override = plan, allowance
    subscription.clean_fields()
    subscription.save()
    sync_month_allowance(subscription)
    after = {"plan": plan.slug, "allowance": subscription.allowance}
    record_change(actor, "plan.changed", actor.org, before=before, after=after)
    return subscription


@transaction.atomic
def save_plan(*, operator: User, plan: Plan) -> None:
    """Records the change in the audit log of every organization on the plan."""
    audited_fields = ("name", "has_web_search", "monthly_searches", "max_sites")
    after = {name: getattr(plan, name) for name in audited_fields}
    before = Plan.objects.filter(id=plan.id).values(*after).first() or {}
    plan.save()
    with scope(org=None):
        on_plan = list(Subscription.objects.filter(plan=plan).select_related("org", "plan"))
    for subscription in on_plan:
        with scope(org=subscription.org_id):
            sync_month_allowance(subscription)
            actor = Member.operator(subscription.org, operator)
            record_change(actor, "plan.edited", plan, before=dict(before), after=after)


@transaction.atomic
def set_cap(*, actor: Member, searches: int | None, member: Member | None = None) -> None:
    """Sets the monthly search cap for all members, or overrides it for `member`. None removes it."""
    actor.require_admin()
    lock_organization(actor)
    subscription = Subscription.current()
    if member is None:
        before, subscription.member_cap = subscription.member_cap, searches
    else:
        before = subscription.personal_caps.pop(str(member.id), None)
        if searches is not None:
            subscription.personal_caps[str(member.id)] = searches
    subscription.save()
    target = member or "every member"
    record_change(actor, "cap.changed", target, before={"cap": before}, after={"cap": searches})
