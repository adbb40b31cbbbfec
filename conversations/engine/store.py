"""The engine's writes. Each function is synchronous, so that it takes one `in_org` call."""

from dataclasses import asdict
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from billing import tallies
from billing.models import Tally
from conversations.engine.meter import Meter
from conversations.models import Approval, Check, Reply, Status, new_lease
from conversations.serializers import reply_json
from documents.markdown import render
from orgs.models import Organization
from projects import diffs, files
from projects.models import Project
from websearch.models import SearchSettings
from websearch.notices import Notice

INTERRUPTED = Notice("model_error", "The server stopped before this reply was finished.")


def renew_leases(reply_ids: list[UUID]) -> set[UUID]:
    """Returns the ids of those that must stop."""
    is_checked = Q(check_status=Check.PENDING) | Q(recheck_started_at__isnull=False)
    running = Reply.objects.filter(
        Q(status=Status.RUNNING, stop_requested=False) | is_checked, id__in=reply_ids
    )
    if running.update(lease_until=new_lease()) == len(reply_ids):
        return set()
    return set(reply_ids).difference(running.values_list("id", flat=True))


def save_progress(drafts: dict[UUID, tuple[dict[str, Any], Meter]]) -> None:
    for reply_id, (fields, meter) in drafts.items():
        with meter.counting():
            Reply.objects.filter(id=reply_id, status=Status.RUNNING).update(**fields)


def finish(
    reply: Reply, fields: dict[str, Any], meter: Meter, *, is_retry: bool, may_check: bool
) -> dict[str, Any]:
    """The JSON's `check` is pending if the second reader is now due."""
    with meter.counting():
        if may_check and SearchSettings.objects.values_list("check_claims", flat=True).get():
            fields = fields | {"check_status": Check.PENDING}
        if not Reply.objects.filter(id=reply.id, status=Status.RUNNING).update(**fields):
            meter.org_is_deleted = not Organization.objects.filter(id=reply.org_id).exists()
            return current_reply_json(reply.id)
        count_citations(reply.org_id, fields["sources"])
        finished = Reply(id=reply.id, handle=reply.handle, **fields)
        if is_retry and finished.is_whole:
            replace_earlier_attempts(reply)
        return reply_json(finished)


def finish_check(reply_id: UUID, fields: dict[str, Any], meter: Meter) -> None:
    with meter.counting():
        Reply.objects.filter(id=reply_id, check_status=Check.PENDING).update(**fields)


def finish_recheck(reply_id: UUID, fields: dict[str, Any]) -> None:
    Reply.objects.filter(id=reply_id).update(recheck_started_at=None, **fields)


def replace_earlier_attempts(reply: Reply) -> None:
    attempts = Reply.objects.filter(message_id=reply.message_id, agent=reply.agent)
    attempts.filter(created_at__lt=reply.created_at).update(retried=True)


def count_citations(org_id: UUID, sources: list[dict[str, Any]]) -> None:
    tallies.add(org_id, {(Tally.CITED, source["site"], 1) for source in sources if source["site"]})


def current_reply_json(reply_id: UUID) -> dict[str, Any]:
    reply = Reply.objects.filter(id=reply_id).first()
    # A reader may still be waiting when the conversation is deleted.
    return reply_json(fail_if_abandoned(reply) if reply else Reply(id=reply_id, status=Status.STOPPED))


def fail_if_abandoned(reply: Reply) -> Reply:
    """Fails a reply or its check once the lease has expired. Called on every read, so no task is needed."""
    if reply.is_being_checked and reply.lease_until < timezone.now():
        status = Check.FAILED if reply.check_status == Check.PENDING else reply.check_status
        same = Reply.objects.filter(
            id=reply.id, lease_until=reply.lease_until, check_status=reply.check_status
        )
        same.update(check_status=status, recheck_started_at=None)
        reply.refresh_from_db()
    if not reply.is_running:
        return reply
    reply.html = render(reply.text, reply.sources) if reply.text else ""
    if reply.lease_until < timezone.now():
        Reply.objects.filter(id=reply.id, status=Status.RUNNING, lease_until=reply.lease_until).update(
            status=Status.FAILED,
            html=reply.html,
            notices=[*reply.notices, asdict(INTERRUPTED)],
            activity=[
                step | {"status": "stopped"} if step["status"] == "running" else step
                for step in reply.activity
            ],
        )
        reply.refresh_from_db()
    return reply


@transaction.atomic
def hold_change(project: Project, change: files.Change, **fields: Any) -> None:
    """Replaces the reply's pending change to the file. The id is new, as an id means one exact change."""
    Approval.objects.filter(reply_id=fields["reply_id"], path=change.path, decision=Approval.PENDING).delete()
    if change.content is None and not change.base:
        return  # Created and deleted in one reply.
    file = files.check(project, change)
    Approval.objects.create(
        org_id=project.org_id,
        path=file.path,
        base_version=0 if file.deleted else file.version,
        content=change.content or "",
        deletes=change.content is None,
        addresses=sorted(change.addresses or ()),
        diff=diffs.unified(file.path, None if file.deleted else file.latest().content, change.content),
        **fields,
    )
