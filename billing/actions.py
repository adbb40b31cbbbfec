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
    *,
    actor: Member,
    plan: Plan | None,
    allowance: int | None = None,
    tokens: int | None = None,
    take_over: bool = False,
) -> Subscription:
    """None keeps the plan. After a change of plan, or `take_over`, Stripe no longer sets it."""
    actor.require_operator()
    lock_organization(actor)
    subscription = Subscription.current()
    changes: dict[str, object] = {"allowance_override": allowance, "token_override": tokens}
    if plan and (take_over or plan != subscription.plan):
        changes |= {"plan": plan, "set_by": Subscription.SetBy.OPERATOR}
    change_subscription(actor, subscription, **changes)
    return subscription


def change_subscription(actor: Member, subscription: Subscription, **changes: object) -> None:
    """For an action that has checked the actor and locked the organization."""
    before = _summary(subscription)
    for name, value in changes.items():
        setattr(subscription, name, value)
    subscription.clean_fields()
    subscription.save()
    sync_month_allowance(subscription)
    record_change(actor, "plan.changed", actor.org, before=before, after=_summary(subscription))


def _summary(subscription: Subscription) -> dict[str, object]:
    return {
        "plan": subscription.plan.slug,
        "allowance": subscription.allowance,
        "tokens": subscription.token_allowance,
        "set by the operator": subscription.is_set_by_operator,
    }


@transaction.atomic
def save_plan(*, operator: User, plan: Plan) -> None:
    """Records the change in the audit log of every organization on the plan."""
    audited_fields = (
        *("name", "has_web_search", "monthly_searches", "monthly_tokens", "max_sites"),
        *("stripe_price_id", "shown_price", "trial_days"),
    )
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
