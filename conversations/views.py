"""The chat pages. They only read: their scripts write through the API."""

from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render

from agents.llm.endpoint import model_is_set
from agents.models import Agent
from billing.allowance import usage
from conversations import access, live, mentions, review
from conversations.models import MAX_MESSAGE, Conversation, Message
from core.errors import Conflict
from core.paging import page_of, parse_int
from core.streams import event_stream
from core.text import one_line
from orgs.auth import MemberRequest, member_page
from projects import access as project_access
from projects.models import Project
from websearch.policy import Policy
from websearch.providers.offline import COVERS, SUGGESTED_QUESTIONS

MESSAGES_PER_PAGE = 30


@member_page
def chat(request: MemberRequest, id: UUID | None = None) -> HttpResponse:
    conversation = access.conversation(request.member, id) if id else None
    temporary = conversation.temporary if conversation else "temporary" in request.GET
    return render(
        request, "conversations/chat.html", chat_context(request, conversation) | {"temporary": temporary}
    )


def chat_context(
    request: MemberRequest, conversation: Conversation | None, project: Project | None = None
) -> dict[str, Any]:
    project = conversation.project if conversation else project
    policy = Policy.current()
    search_off = policy.disabled_notice()
    agents = list(access.agents(conversation, project).values("handle", "name"))
    handles = [agent["handle"] for agent in agents]
    has_cap = policy.subscription.cap_of(request.member.id) is not None
    preferred = [
        conversation and conversation.last_agent,
        not search_off and Agent.RESEARCHER,
        Agent.ASSISTANT,
    ]
    return {
        "conversation": conversation,
        "project": project,
        **(_latest(conversation.messages.all()) if conversation else {}),
        "agents": agents,
        "usual_agent": next((handle for handle in [*preferred, *handles] if handle in handles), ""),
        "has_researcher": Agent.RESEARCHER in handles,
        "mention_patterns": {"mention": mentions.MENTION, "code": mentions.CODE},
        "max_message": MAX_MESSAGE,
        "search_off": search_off,
        "offline": not search_off and policy.settings.provider == "offline",
        "offline_covers": COVERS,
        "suggestions": SUGGESTED_QUESTIONS,
        "usage": usage(request.member.id) if has_cap else None,
        "no_model": not model_is_set(),
    }


@member_page
def message(request: MemberRequest, id: UUID) -> HttpResponse:
    """One message with its replies or, with ?earlier, the page of messages before it."""
    found = access.message(request.member, id)
    others = found.conversation.messages
    shown = (
        others.filter(created_at__lt=found.created_at) if "earlier" in request.GET else others.filter(id=id)
    )
    return _render_messages(request, found.conversation, shown)


@member_page
def latest_messages(request: MemberRequest, id: UUID) -> HttpResponse:
    conversation = access.conversation(request.member, id)
    return _render_messages(request, conversation, conversation.messages.all())


@member_page
def changes(request: MemberRequest, id: UUID) -> StreamingHttpResponse:
    return event_stream(live.watch(access.conversation(request.member, id)))


def _render_messages(
    request: MemberRequest, conversation: Conversation, shown: QuerySet[Message]
) -> HttpResponse:
    has_researcher = access.agents(conversation).filter(handle=Agent.RESEARCHER).exists()
    context = {
        **_latest(shown),
        "conversation": conversation,
        "has_researcher": has_researcher,
        "is_update": True,
    }
    return render(request, "conversations/messages.html", context)


def _latest(messages: QuerySet[Message]) -> dict[str, Any]:
    latest = list(access.with_replies(messages).order_by("-created_at")[: MESSAGES_PER_PAGE + 1])
    return {
        "thread": access.with_kept_queries(access.with_abandoned_failed(latest[:MESSAGES_PER_PAGE][::-1])),
        "has_earlier": len(latest) > MESSAGES_PER_PAGE,
    }


@member_page
def conversation_list(request: MemberRequest) -> HttpResponse:
    context = {
        "words": one_line(request.GET.get("q", ""))[:200],
        "skip": parse_int(request.GET.get("skip"), 0),
    }
    return render(request, "conversations/list.html#results", context)


@member_page
def held_reply(request: MemberRequest, id: UUID) -> HttpResponse:
    try:
        reply = review.find(request.member, id)
    except Conflict:
        return redirect("inbox")
    conversation = reply.message.conversation
    # The agent's author may review a reply in someone's personal conversation, but not read the question.
    is_visible = Conversation.objects.filter(access.visible(request.member), id=conversation.id).exists()
    question = reply.message.text if is_visible or conversation.agent_id else ""
    return render(request, "conversations/held.html", {"reply": reply, "question": question})


@member_page
def project_conversations(request: MemberRequest, id: UUID) -> HttpResponse:
    found = project_access.project(request.member, id)
    conversations = access.listed(request.member).filter(project=found).select_related("owner__user")
    context = {
        "project": found,
        "tab": "conversations",
        "page": page_of(request, conversations.order_by("-updated_at")),
    }
    return render(request, "conversations/of_project.html", context)


@member_page
def new_project_chat(request: MemberRequest, id: UUID) -> HttpResponse:
    context = chat_context(request, None, project_access.project(request.member, id))
    return render(request, "conversations/chat.html", context)
