"""Lookups that also check access: what a member may not see is a 404."""

from collections.abc import Sequence
from typing import Any, TypeVar
from uuid import UUID

from django.core.exceptions import PermissionDenied
from django.db.models import F, Model, Prefetch, Q, QuerySet
from django.db.models.functions import Left
from django.http import Http404

from agents.models import Agent
from conversations.engine.store import fail_if_abandoned
from conversations.models import Approval, Attachment, Channel, Conversation, Message, Reply, Status
from orgs.models import Member
from projects import access as project_access
from projects.models import Project
from websearch.models import KeptQuery

# A longer diff is not shown in the conversation, but on a page of its own.
MAX_INLINE_DIFF = 8000
NOT_FOUND = "This conversation has been deleted, or is not yours to see."

Row = TypeVar("Row", bound=Model)


def visible(member: Member, path: str = "") -> Q:
    own = Q(**{f"{path}owner": member, f"{path}project": None})
    return own | Q(**{f"{path}project__in": project_access.project_ids(member)})


def listed(member: Member) -> QuerySet[Conversation]:
    return Conversation.objects.filter(visible(member), channel=Channel.APP, temporary=False)


def conversation(member: Member, conversation_id: UUID) -> Conversation:
    found = _get_or_404(Conversation.objects.all(), conversation_id)
    _require_visible(member, found.owner_id, found.project_id)
    return found


def message(member: Member, message_id: UUID) -> Message:
    found = _get_or_404(Message.objects.select_related("conversation"), message_id)
    _require_visible(member, found.conversation.owner_id, found.conversation.project_id)
    return found


def reply(member: Member, reply_id: UUID) -> Reply:
    parent_ids = {name: F(f"message__conversation__{name}") for name in ("owner_id", "project_id")}
    found: Any = _get_or_404(Reply.objects.annotate(**parent_ids), reply_id)
    _require_visible(member, found.owner_id, found.project_id)
    return fail_if_abandoned(found)


def attachment(member: Member, attachment_id: UUID) -> Attachment:
    rows = Attachment.objects.filter(visible(member, "conversation__"), id=attachment_id, is_whole=True)
    if found := rows.select_related("conversation").first():
        return found
    raise Http404("This file has been removed, or is not yours to see.")


def _get_or_404(rows: QuerySet[Row], id: UUID) -> Row:
    for row in rows.filter(id=id):
        return row
    raise Http404(NOT_FOUND)


def _require_visible(member: Member, owner_id: UUID | None, project_id: UUID | None) -> None:
    """The rule of `visible`, applied to one conversation. A personal one costs no query."""
    if project_id:
        project_access.project(member, project_id)
    elif owner_id != member.id:
        raise Http404(NOT_FOUND)


def require_still_open(member: Member, project_id: UUID | None) -> None:
    """For a member who was let into a conversation earlier, and may have been removed since."""
    if not member.if_active().exists():
        raise Http404(NOT_FOUND)
    if project_id:
        project_access.project(member, project_id)


def may_manage(member: Member, conversation: Conversation) -> bool:
    is_own = conversation.owner_id == member.id
    return is_own or bool(
        conversation.project_id and project_access.is_admin(member, conversation.project_id)
    )


def require_manager(member: Member, conversation: Conversation) -> None:
    if not may_manage(member, conversation):
        raise PermissionDenied("Only whoever started this conversation, or a project admin, can do this.")


def last_agent(conversation: Conversation) -> str:
    """The present handle of the agent that answered last, or ""."""
    if conversation.agent:
        return conversation.agent.handle
    if not conversation.title:
        return ""
    replies = Reply.objects.filter(message__in=conversation.thread()).order_by("-created_at")
    return replies.values_list("agent__handle", flat=True).first() or ""


def agents(conversation: Conversation | None, project: Project | None = None) -> QuerySet[Agent]:
    """The agents that can answer in the conversation, or in a new one in the project."""
    if conversation and conversation.agent_id:
        return Agent.active().filter(id=conversation.agent_id)
    project = conversation.project if conversation else project
    return project.agents.filter(archived=False) if project else Agent.active()


def with_held(found: QuerySet[Conversation]) -> QuerySet[Conversation]:
    held = Reply.objects.filter(status=Status.HELD, retried=False).values("message__conversation")
    return found.annotate(has_held=Q(id__in=held))


def with_replies(found: QuerySet[Message]) -> QuerySet[Message]:
    approvals = Approval.objects.defer("content", "diff").annotate(diff_start=Left("diff", MAX_INLINE_DIFF))
    return found.select_related("author__user").prefetch_related(
        "replies", Prefetch("replies__approvals", approvals)
    )


def with_abandoned_failed(found: Sequence[Message]) -> Sequence[Message]:
    for each in found:
        for answer in each.replies.all():
            fail_if_abandoned(answer)
    return found


def with_kept_queries(found: Sequence[Message]) -> Sequence[Message]:
    """Adds each stored search query to its step in the reply's activity, without saving."""
    replies = {answer.id: answer for each in found for answer in each.replies.all()}
    for kept in KeptQuery.objects.filter(reply_id__in=replies):
        for step in replies[kept.reply_id].activity:
            if step["id"] == kept.step:
                step["query"] = kept.text
    return found
