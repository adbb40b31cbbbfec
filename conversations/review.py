"""Held replies. `_reviewable` says who may release or discard them."""

from dataclasses import asdict
from functools import partial
from uuid import UUID

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Q, QuerySet

from conversations import access, live
from conversations.engine.store import count_citations, replace_earlier_attempts
from conversations.models import Channel, Reply, Status
from core.erasing import erase
from core.errors import Conflict
from orgs.audit import record
from orgs.models import Member, Role
from projects.models import ProjectMember
from websearch.notices import Notice

DISCARDED = Notice("held", "This reply was held, and then discarded.")


def _reviewable(member: Member) -> QuerySet[Reply]:
    admin_projects = ProjectMember.objects.filter(member=member, is_admin=True).values("project")
    may_review = Q(message__conversation__project__in=admin_projects)
    if member.is_author:
        may_review |= Q(agent__author=member) | Q(
            message__conversation__owner=member, message__conversation__channel=Channel.PLAYGROUND
        )
    if member.is_admin:
        # Otherwise nobody could decide once the author has gone.
        may_review |= (
            Q(agent__author=None) | Q(agent__author__is_active=False) | Q(agent__author__role=Role.MEMBER)
        )
    return Reply.objects.filter(may_review, message__conversation__temporary=False)


def waiting_for(member: Member) -> QuerySet[Reply]:
    return _reviewable(member).filter(status=Status.HELD, retried=False, message__replaced_at=None)


def find(member: Member, reply_id: UUID) -> Reply:
    reply = _reviewable(member).filter(id=reply_id).first()
    if reply and reply.status == Status.HELD:
        return reply
    if not reply and access.reply(member, reply_id).status == Status.HELD:
        raise PermissionDenied("Only the agent's author or a project admin can release or discard a reply.")
    raise Conflict("This reply is not held.")


@transaction.atomic
def decide(*, actor: Member, reply: Reply, release: bool) -> Reply:
    notices = [notice for notice in reply.notices if notice["code"] != "held"]
    if release:
        fields = {name: value for name, value in reply.held.items() if name != "problems"}
        fields["status"] = Status.DONE
    else:
        fields, notices = {"status": Status.FAILED}, [*notices, asdict(DISCARDED)]
    if not Reply.objects.filter(id=reply.id, status=Status.HELD).update(held={}, notices=notices, **fields):
        raise Conflict("Someone has already decided on this reply.")
    if release:
        replace_earlier_attempts(reply)
    else:
        transaction.on_commit(partial(erase, reply.snapshots.all()))
    count_citations(reply.org_id, reply.held["sources"] if release else [])
    record(actor, "reply.released" if release else "reply.discarded", f"A reply by @{reply.handle}")
    live.changed(reply.message.conversation, reply.message_id)
    reply.refresh_from_db()
    return reply
