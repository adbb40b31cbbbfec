"""Look-up and permission in one call: what a member may not see is a 404."""

from collections.abc import Sequence
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.shortcuts import get_object_or_404

from agents.models import Agent
from conversations.engine.store import judge_lease
from conversations.models import Conversation, Message, Reply
from orgs.models import Member


def _visible(member: Member, path: str = "") -> Q:
    return Q(**{f"{path}owner": member})


def conversations(member: Member) -> QuerySet[Conversation]:
    return Conversation.objects.filter(_visible(member))


def conversation(member: Member, conversation_id: UUID) -> Conversation:
    return get_object_or_404(conversations(member), id=conversation_id)


def messages(member: Member) -> QuerySet[Message]:
    return Message.objects.filter(_visible(member, "conversation__"))


def reply(member: Member, reply_id: UUID) -> Reply:
    return judge_lease(get_object_or_404(Reply, _visible(member, "message__conversation__"), id=reply_id))


def agents(conversation: Conversation | None) -> QuerySet[Agent]:
    """Those that can answer there."""
    return Agent.objects.all()


def matching(found: QuerySet[Conversation], words: str) -> QuerySet[Conversation]:
    for word in words.split()[:8]:
        said = Message.objects.filter(Q(text__icontains=word) | Q(replies__text__icontains=word))
        found = found.filter(Q(title__icontains=word) | Exists(said.filter(conversation=OuterRef("id"))))
    return found


def with_replies(found: QuerySet[Message]) -> QuerySet[Message]:
    return found.select_related("author__user").prefetch_related("replies")


def judged(found: Sequence[Message]) -> Sequence[Message]:
    for message in found:
        for each in message.replies.all():
            judge_lease(each)
    return found
