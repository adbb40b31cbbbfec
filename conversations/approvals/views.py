"""The inbox, and one approval on a page of its own."""

from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render

from conversations.approvals import actions
from core.paging import PER_PAGE, page_of
from orgs import notifications
from orgs.auth import MemberRequest, member_page


@member_page
def inbox(request: MemberRequest) -> HttpResponse:
    waiting = actions.waiting_for(request.member).select_related("reply__message__conversation__project")
    summaries = waiting.defer("content", "diff", "reply__html", "reply__text", "reply__message__text")
    news = list(notifications.latest(request.member)[:PER_PAGE])
    notifications.mark_read(request.member)
    context = {"page": page_of(request, summaries.order_by("-created_at")), "notifications": news}
    return render(request, "conversations/inbox.html", context)


@member_page
def approval(request: MemberRequest, id: UUID) -> HttpResponse:
    found = actions.find(request.member, id)
    context = {"approvals": [found], "whole": True, "conversation": found.reply.message.conversation}
    return render(request, "conversations/approval.html", context)
