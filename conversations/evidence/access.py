"""A reply's evidence is for whoever can read the reply, which includes authors in an agent's transcripts."""

from uuid import UUID

from django.core.exceptions import PermissionDenied
from django.db.models import Q, QuerySet
from django.http import Http404

from conversations import access
from conversations.engine.store import fail_if_abandoned
from conversations.models import Channel, Conversation, Reply, Snapshot, Status
from orgs.models import Member
from websearch.policy import org_rules

BLOCKED = "Your organization's site rules now exclude this page, so its text is not shown."


def _readable(member: Member) -> QuerySet[Reply]:
    may_read = access.visible(member)
    if member.is_author:
        may_read |= Q(channel__in=(Channel.PLAYGROUND, Channel.WIDGET), temporary=False)
    return Reply.objects.filter(message__conversation__in=Conversation.objects.filter(may_read))


def reply(member: Member, reply_id: UUID) -> Reply:
    if found := _readable(member).filter(id=reply_id).first():
        return fail_if_abandoned(found)
    raise Http404(access.NOT_FOUND)


def snapshot(member: Member, snapshot_id: UUID) -> Snapshot:
    found = Snapshot.objects.filter(id=snapshot_id).first()
    if not (found and _readable(member).filter(id=found.reply_id).exclude(status=Status.HELD).exists()):
        raise Http404(access.NOT_FOUND)
    if not org_rules().allows_all(found.hosts):
        raise PermissionDenied(BLOCKED)
    return found
