"""A study is a card in its conversation. These only read: its script writes through the API."""

from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from billing.allowance import usage
from conversations.access import with_abandoned_failed, with_kept_queries, with_replies
from conversations.models import Message
from orgs import notifications
from orgs.auth import MemberRequest, member_page
from orgs.models import Member
from research import access, plans
from research.models import Step, Study
from research.progress import Progress
from research.studies.actions import may_stop


def card_context(member: Member, study: Study) -> dict[str, Any]:
    progress, is_own = Progress(study), study.owner_id == member.id
    context = {"study": study, "progress": progress, "is_own": is_own, "may_stop": may_stop(member, study)}
    if is_own and not study.is_active:
        notifications.mark_read(member, study.get_absolute_url())
    if is_own and not study.is_active and (progress.unfinished or not study.started_at):
        context |= {
            "searches_left": usage(member.id).left_for_you,
            "searches_needed": len(progress.unfinished) * study.searches_a_step,
            "limits": plans.limits(study.kind),
        }
    return context


@member_page
def study(request: MemberRequest, id: UUID) -> HttpResponse:
    found = access.study(request.member, id)
    notifications.mark_read(request.member, request.path)
    return redirect(f"{found.conversation.get_absolute_url()}#m-{found.message_id}")


@member_page
def card(request: MemberRequest, id: UUID) -> HttpResponse:
    found = access.study(request.member, id)
    return render(request, "research/card.html", card_context(request.member, found))


@member_page
def step(request: MemberRequest, id: UUID, number: int) -> HttpResponse:
    """Its latest reply and, if that failed, the answer that still stands."""
    found = get_object_or_404(access.study(request.member, id).steps, role=Step.Role.ITEM, number=number)
    messages = list(with_replies(Message.objects.filter(id=found.message_id))) if found.message_id else []
    replies = [
        reply for each in with_kept_queries(with_abandoned_failed(messages)) for reply in each.replies.all()
    ]
    shown = [reply for reply in reversed(replies) if reply.id in (found.reply_id, found.answer_id)]
    return render(request, "research/step.html", {"step": found, "replies": shown})
