"""Lookups that also check access: what a member may not see is a 404."""

from uuid import UUID

from django.db.models import Exists, OuterRef, QuerySet
from django.db.models.functions import Left
from django.http import Http404

from conversations.access import visible
from conversations.models import Conversation
from orgs.models import Member
from research.models import Study, Watch


def studies(member: Member) -> QuerySet[Study]:
    """A study is for whoever can read its conversation."""
    return Study.objects.filter(visible(member, "conversation__")).select_related(
        "conversation", "message", "agent"
    )


def study(member: Member, study_id: UUID) -> Study:
    if found := studies(member).filter(id=study_id).first():
        return found
    raise Http404("This report or table has been deleted, or is not yours to see.")


def watches(member: Member) -> QuerySet[Watch]:
    """A watch is its owner's alone. They see what it found only while `is_readable`."""
    readable = Conversation.objects.filter(visible(member), id=OuterRef("conversation"))
    own = Watch.objects.filter(owner=member).select_related("conversation", "agent")
    return own.annotate(is_readable=Exists(readable), question=Left("reply__message__text", 2000))


def watch(member: Member, watch_id: UUID) -> Watch:
    if found := watches(member).filter(id=watch_id).first():
        return found
    raise Http404("This watch has been deleted, or is not yours.")
