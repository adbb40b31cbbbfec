"""Listing, deciding and carrying out approvals."""

import json
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone

from agents.integrations.actions import run_tool
from agents.integrations.client import CallOutcome
from conversations import access, live
from conversations.models import Approval, Conversation, Message
from conversations.withdrawals import withdraw_outdated
from core.errors import Conflict
from core.threads import in_org
from orgs.audit import record
from orgs.models import Member
from projects import files


def visible_to(member: Member) -> QuerySet[Approval]:
    return Approval.objects.filter(access.visible(member, "reply__message__conversation__"))


def find(member: Member, approval_id: UUID) -> Approval:
    rows = visible_to(member).filter(id=approval_id)
    withdraw_outdated(rows)
    return get_object_or_404(rows)


def waiting_for(member: Member) -> QuerySet[Approval]:
    count_waiting(member)
    return _undecided(member)


def count_waiting(member: Member) -> int:
    return withdraw_outdated(_undecided(member))


def _undecided(member: Member) -> QuerySet[Approval]:
    return visible_to(member).filter(decision=Approval.PENDING, expires_at__gt=timezone.now())


@transaction.atomic
def decide(*, actor: Member, approval: Approval, decision: str) -> Approval:
    """The first decision wins. An approved file change is applied here, a call later by `make_call`."""
    still_open = (
        [Approval.PENDING, Approval.WITHDRAWN] if decision == Approval.REJECTED else [Approval.PENDING]
    )
    pending = Approval.objects.filter(id=approval.id, decision__in=still_open, expires_at__gt=timezone.now())
    if not pending.update(decision=decision, decided_by=str(actor)):
        current = Approval.objects.filter(id=approval.id).first()
        if current and current.status == Approval.WITHDRAWN:
            raise Conflict(f"This was withdrawn. {current.outcome}")
        status = current.status if current else "replaced by a later change"
        raise Conflict("This has expired." if status == Approval.EXPIRED else f"This was already {status}.")
    message = Message.objects.select_related("conversation__project").get(replies=approval.reply_id)
    project = message.conversation.project
    if decision == Approval.APPROVED and project and approval.path:
        content = None if approval.deletes else approval.content
        change = files.Change(approval.path, content, approval.base_version, True, approval.addresses)
        files.apply(project, change, author=approval.asked_by, agent=approval.agent, approved_by=str(actor))
    where = f" in {project}" if project else ""
    record(
        actor,
        f"approval.{decision}",
        f"{approval}{where}",
        before={"status": "pending"},
        after={"status": decision},
    )
    live.changed(message.conversation, message.id)
    approval.decision, approval.decided_by = decision, str(actor)
    return approval


async def make_call(*, actor: Member, approval: Approval) -> Approval:
    """Runs at most once: the decision is committed before the call, and the call is never retried."""
    outcome = await run_tool(
        actor.org_id, approval.integration_id, approval.tool, json.loads(approval.arguments)
    )
    await in_org(actor.org_id, _save_outcome, actor, approval, outcome)
    return approval


@transaction.atomic
def _save_outcome(actor: Member, approval: Approval, outcome: CallOutcome) -> None:
    approval.outcome = f"{'It failed' if outcome.failed else 'It answered'}: {outcome.text}"
    if Approval.objects.filter(id=approval.id).update(outcome=approval.outcome):
        conversation = Conversation.objects.get(messages__replies=approval.reply_id)
        text = f"{approval.label} was approved and called. {approval.outcome}"
        report = conversation.messages.create(org_id=actor.org_id, author=actor, text=text, is_report=True)
        live.changed(conversation, report.id)
