from django.db import transaction
from django_scopes import scope

from billing.allowance import sync_month_allowance
from billing.models import Plan, Subscription
from orgs.actions import lock_organization
from orgs.audit import record_change
from orgs.models import Member, User

_CAP_FIELDS = {
    "searches": ("cap", "member_cap", "personal_caps"),
    "tokens": ("token cap", "member_token_cap", "personal_token_caps"),
}


@transaction.atomic
def set_plan(
    *, actor: Member, plan: Plan, allowance: int | None = None, tokens: int | None = None
) -> Subscription:
    actor.require_operator()
    lock_organization(actor)
    subscription = Subscription.current()
    before = _summary(subscription)
    subscription.plan, subscription.allowance_override, subscription.token_override = plan, allowance, tokens
    subscription.clean_fields()
    subscription.save()
    sync_month_allowance(subscription)
    record_change(actor, "plan.changed", actor.org, before=before, after=_summary(subscription))
    return subscription


def _summary(subscription: Subscription) -> dict[str, object]:
    return {
        "plan": subscription.plan.slug,
        "allowance": subscription.allowance,
        "tokens": subscription.token_allowance,
    }


@transaction.atomic
def save_plan(*, operator: User, plan: Plan) -> None:
    """Records the change in the audit log of every organization on the plan."""
    audited_fields = ("name", "has_web_search", "monthly_searches", "monthly_tokens", "max_sites")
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
def set_cap(*, actor: Member, member: Member | None = None, **caps: int | None) -> None:
    """Sets the monthly cap of `searches` or `tokens` for all members, or for `member`. None removes it."""
    actor.require_admin()
    lock_organization(actor)
    subscription = Subscription.current()
    before, after = {}, {}
    for what, cap in caps.items():
        audited_as, shared, personal = _CAP_FIELDS[what]
        after[audited_as] = cap
        if member is None:
            before[audited_as] = getattr(subscription, shared)
            setattr(subscription, shared, cap)
        else:
            before[audited_as] = getattr(subscription, personal).pop(str(member.id), None)
            if cap is not None:
                getattr(subscription, personal)[str(member.id)] = cap
    subscription.save()
    record_change(actor, "cap.changed", member or "every member", before=before, after=after)
