from typing import Any

from django_scopes import scope

from orgs.access import announce_change
from orgs.models import AuditEvent, Member, User

Values = dict[str, Any]


def record(
    actor: Member, action: str, target: object, *, before: Values | None = None, after: Values | None = None
) -> None:
    AuditEvent.objects.create(
        org_id=actor.org_id,
        actor=str(actor),
        via=actor.via,
        action=action,
        target=str(target)[:300],
        before=before or {},
        after=after or {},
    )


def record_change(actor: Member, action: str, target: object, *, before: Values, after: Values) -> None:
    """Records the values that differ, and nothing if none does."""
    if changed := [name for name in after if before.get(name) != after[name]]:
        before, after = ({name: values.get(name) for name in changed} for values in (before, after))
        record(actor, action, target, before=before, after=after)


def record_on_account(by: User, action: str, user: User, **values: Values) -> None:
    """Records a change to an account in every organization that the user belongs to."""
    with scope(org=None):
        for member in Member.objects.filter(user=user, is_active=True).select_related("org"):
            actor = Member.operator(member.org, by)
            actor.via = actor.via if by.is_superuser else "pages"
            record(actor, action, user, **values)
            announce_change(member.org_id)
