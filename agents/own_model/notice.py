"""Tells each member, before their next message, that someone else now receives their conversations."""

from dataclasses import asdict, dataclass
from datetime import datetime

from agents.own_model.choice import OrgModels
from core.errors import Conflict
from orgs.models import Member

NOT_SENT = "Not sent yet: your organization's model has changed. Confirm the notice, then send it again."


@dataclass(frozen=True, slots=True)
class ModelNotice:
    text: str
    # In ISO 8601, to be sent back with the confirmation.
    changed_at: str


def has_unread_change(member: Member, *, since: datetime) -> bool:
    changed_at = member.org.model_changed_at
    return bool(changed_at and changed_at > since and changed_at != member.model_change_seen)


def unread(member: Member) -> ModelNotice | None:
    changed_at = member.org.model_changed_at
    if not changed_at or changed_at == member.model_change_seen:
        return None
    models = OrgModels.current()
    if models.own:
        text = (
            f"Your organization now uses its own model at {models.host}, named “{models.default}”. "
            "Whoever runs it can read what you send, with the earlier messages and files of that "
            "conversation. That includes personal and temporary chats."
        )
    elif has_unread_change(member, since=member.created_at):
        now = f"the operator's model, at {models.host}" if models.host else "no model"
        text = f"Your organization no longer uses its own model. Your conversations now go to {now}."
    else:
        return None
    return ModelNotice(text, changed_at.isoformat())


def require_read(member: Member) -> None:
    """Only for Citewell's own pages: a program has nobody to show it to."""
    if member.via == "pages" and (notice := unread(member)):
        raise Conflict({"detail": NOT_SENT, "code": "model_changed", **asdict(notice)})
