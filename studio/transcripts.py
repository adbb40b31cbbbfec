"""The Conversations tab: an agent's playground and widget chats. Personal and project ones are never here."""

from uuid import UUID

from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from agents.models import Agent
from conversations import access
from conversations.models import Channel, Conversation, Reply
from core.paging import page_of
from orgs.auth import MemberRequest
from studio.base import agent_page

RATINGS = {"up": 1, "down": -1}


def _chats(agent: Agent) -> QuerySet[Conversation]:
    return Conversation.objects.filter(
        agent=agent, channel__in=(Channel.PLAYGROUND, Channel.WIDGET), temporary=False
    )


@agent_page
def transcripts(request: MemberRequest, agent: Agent) -> HttpResponse:
    shown, chats = request.GET.get("show", ""), access.with_held(_chats(agent).exclude(title=""))
    if shown in Channel.values:
        chats = chats.filter(channel=shown)
    elif shown in RATINGS:
        rated = Reply.objects.filter(agent=agent, rating=RATINGS[shown])
        chats = chats.filter(id__in=rated.values("message__conversation"))
    page = page_of(request, chats.select_related("owner__user").order_by("-updated_at"))
    filters = {
        "": "All",
        "playground": "Playground",
        "widget": "Widget",
        "up": "Rated helpful",
        "down": "Rated not helpful",
    }
    context = {"agent": agent, "tab": "conversations", "page": page, "shown": shown, "filters": filters}
    return render(request, "studio/transcripts.html", context)


@agent_page
def transcript(request: MemberRequest, agent: Agent, id: UUID) -> HttpResponse:
    conversation = get_object_or_404(_chats(agent), id=id)
    page = page_of(request, access.with_replies(conversation.messages.order_by("created_at")))
    thread = access.with_kept_queries(access.with_abandoned_failed(list(page)))
    context = {
        "agent": agent,
        "tab": "conversations",
        "conversation": conversation,
        "thread": thread,
        "page": page,
    }
    return render(request, "studio/transcript.html", context | {"read_only": True})
