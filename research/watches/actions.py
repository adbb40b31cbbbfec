from datetime import time
from typing import Any

from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.shortcuts import get_object_or_404
from django.utils import timezone

from agents.own_model.notice import unread
from conversations.actions import stop_reply
from conversations.models import Channel, Message, Reply, Status
from core.clock import time_zone_of_request
from core.erasing import erase
from orgs import notifications
from orgs.models import Member
from orgs.throttle import throttle
from research.models import Step, Watch
from research.running.obstacles import obstacle
from research.running.watches import next_run, queue_run
from research.tasks import advance_after_commit

MAX_WATCHES = 20


def new_watch(actor: Member, reply: Reply) -> Watch:
    """Unsaved, and without its schedule. Raises if this reply cannot be watched."""
    conversation = reply.message.conversation
    if conversation.channel != Channel.APP or conversation.temporary:
        raise ValidationError(
            {"reply": "Only a reply in a kept personal chat, or in a project, can be watched."}
        )
    if reply.message.kind == Message.Kind.STEP:
        raise ValidationError(
            {"reply": "This reply is a step of a study or a watch. Watch the result instead."}
        )
    if reply.status != Status.DONE or not reply.cites_the_web:
        raise ValidationError({"reply": "Only a finished reply that cites the web can be watched."})
    watch = Watch(
        org_id=actor.org_id,
        owner=actor,
        conversation=conversation,
        reply=reply,
        agent=reply.agent,
        handle=reply.handle,
    )
    _require_possible(watch)
    if actor.via == "pages" and unread(actor):
        raise PermissionDenied("Your organization's model has changed. Confirm the notice in a chat first.")
    if Watch.objects.filter(owner=actor).count() >= MAX_WATCHES:
        raise ValidationError({"reply": f"You can have {MAX_WATCHES} watches. Delete one first."})
    return watch


def _require_possible(watch: Watch) -> None:
    if notice := obstacle(watch):
        raise PermissionDenied(notice.detail)


@transaction.atomic
def create_watch(
    *, actor: Member, reply: Reply, every: str, at: time | None = None, time_zone: str = ""
) -> Watch:
    Member.objects.select_for_update(no_key=True).get(id=actor.id)  # So that the limit is exact.
    watch = new_watch(actor, reply)
    watch.every, watch.time_zone = every, time_zone or str(time_zone_of_request())
    now = timezone.localtime(timezone=watch.zone)
    watch.since, watch.at = now.date(), at or time(now.hour, now.minute)
    watch.next_run_at = next_run(watch)
    watch.save()
    return watch


def _lock(watch: Watch) -> Watch:
    return get_object_or_404(Watch.objects.select_for_update(no_key=True), id=watch.id)


@transaction.atomic
def change_watch(*, actor: Member, watch: Watch, paused: bool | None = None, **schedule: Any) -> None:
    watch = _lock(watch)
    changes = {name: value for name, value in schedule.items() if value != getattr(watch, name)}
    for name, value in changes.items():
        setattr(watch, name, value)
    if "every" in changes:
        watch.since = timezone.localdate(timezone=watch.zone)
    if paused:
        watch.next_run_at = None
    elif watch.is_paused and paused is False:
        _require_possible(watch)
        watch.next_run_at, watch.notice, watch.failures = next_run(watch), {}, 0
    elif changes and not watch.is_paused:
        watch.next_run_at = next_run(watch)
    watch.save()


@transaction.atomic
def run_now(*, actor: Member, watch: Watch) -> None:
    """Its schedule stays as it is."""
    throttle(actor)
    queue_run(_lock(watch))
    advance_after_commit()


def delete_watch(*, actor: Member, watch: Watch) -> None:
    with transaction.atomic():
        _lock(watch)
        Watch.objects.filter(id=watch.id).update(next_run_at=None)
        watch.runs.filter(status__in=Step.ACTIVE).update(status=Step.Status.STOPPED)
    messages = Message.objects.filter(id__in=list(watch.runs.values_list("message", flat=True)))
    for reply in Reply.objects.filter(message__in=messages, status=Status.RUNNING):
        stop_reply(reply)
    notifications.latest(actor).filter(link__startswith=watch.get_absolute_url()).delete()
    erase(messages)
    Watch.objects.filter(id=watch.id).delete()
