"""The chat pages. They only read: their scripts write through the API."""

from collections.abc import Mapping
from functools import partial
from itertools import accumulate
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db.models import OuterRef, QuerySet, Subquery, Sum
from django.db.models.functions import Length
from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render

from agents.models import Agent, Skill
from agents.own_model import notice
from agents.own_model.choice import OrgModels, subscription_with_model
from billing.allowance import Usage, usage
from billing.models import Subscription
from conversations import access, live, mentions, review
from conversations.models import MAX_MESSAGE, Approval, Channel, Conversation, Message, Reply
from conversations.search.results import search
from conversations.welcome import suggestions
from conversations.withdrawals import withdraw_outdated
from core.errors import Conflict
from core.paging import page_of, parse_int
from core.streams import event_stream
from core.text import one_line
from documents.base import MAX_MEGABYTES
from orgs.auth import MemberRequest, access_of, member_page
from orgs.models import Member
from projects import access as project_access
from projects.models import Project
from websearch.policy import Policy
from websearch.providers.offline import COVERS

MESSAGES_PER_PAGE = 30
# Once a page has this many characters of replies, the rest are behind "Show earlier messages".
PAGE_HTML = 500_000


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
    policy = Policy.current(subscription_with_model())
    has_model = OrgModels.of(policy.subscription).is_set
    search_off = policy.disabled_notice()
    agents = list(access.agents(conversation, project).values("handle", "name", "description", "skills"))
    handles = [agent["handle"] for agent in agents]
    # Where the last agent has gone, fall back to the one that does not search.
    last = _own_choice(request.member, conversation)
    preferred = [last, not (search_off or last) and Agent.RESEARCHER, Agent.ASSISTANT, *handles]
    usual = "" if last is None and project else next((each for each in preferred if each in handles), "")
    return {
        "conversation": conversation,
        "project": project,
        **(_latest(conversation.thread()) if conversation else {}),
        "agents": agents,
        "usual_agent": usual,
        "may_manage": conversation and access.may_manage(request.member, conversation),
        "has_researcher": Agent.RESEARCHER in handles,
        "mention_patterns": {"mention": mentions.MENTION, "code": mentions.CODE},
        "max_message": MAX_MESSAGE,
        "max_megabytes": MAX_MEGABYTES,
        "search_off": search_off,
        "offers_studies": policy.settings.studies and not search_off and any(map(_can_search, agents)),
        "offers_watches": _offers_watches(conversation, policy),
        "offline": not search_off and policy.settings.provider == "offline",
        "offline_covers": COVERS,
        "suggestions": suggestions(handles, policy, can_search=not search_off, has_model=has_model),
        "usage": _usage_if_capped(request.member, policy.subscription),
        # Whoever uses an installation without a public address is running it.
        "shows_settings": request.member.user.is_superuser or not settings.SITE_URL,
        "no_model": not has_model,
        "model_notice": notice.unread(request.member),
    }


def _can_search(agent: Mapping[str, Any]) -> bool:
    return Skill.WEB_SEARCH in agent["skills"]


def _offers_watches(conversation: Conversation | None, policy: Policy) -> bool:
    is_kept = conversation and conversation.channel == Channel.APP and not conversation.temporary
    return bool(is_kept and policy.settings.watches)


def _own_choice(member: Member, conversation: Conversation | None) -> str | None:
    """The handle that this person last asked here, whatever others have done since. None is "No agent"."""
    if not conversation:
        return ""
    if conversation.project_id:
        own = conversation.thread().filter(author=member, is_report=False).order_by("-created_at")
        for no_agent, handle in own.values_list("no_agent_chosen", "replies__agent__handle")[:1]:
            return None if no_agent else handle or Agent.ASSISTANT
    return access.last_agent(conversation)


def _usage_if_capped(member: Member, subscription: Subscription) -> Usage | None:
    return None if subscription.cap_of(member.id) is None else usage(member.id)


@member_page
def message(request: MemberRequest, id: UUID) -> HttpResponse:
    """One message with its replies or, with ?earlier, the page of messages before it."""
    found = access.message(request.member, id)
    others = found.conversation.thread()
    shown = (
        others.filter(created_at__lt=found.created_at) if "earlier" in request.GET else others.filter(id=id)
    )
    return _render_messages(request, found.conversation, shown)


@member_page
def latest_messages(request: MemberRequest, id: UUID) -> HttpResponse:
    conversation = access.conversation(request.member, id)
    return _render_messages(request, conversation, conversation.thread())


@member_page
def changes(request: MemberRequest, id: UUID) -> StreamingHttpResponse:
    find = partial(access.conversation, request.member, id)
    return event_stream(access_of(request, request.member, find).guard(live.watch(find())))


def _render_messages(
    request: MemberRequest, conversation: Conversation, shown: QuerySet[Message]
) -> HttpResponse:
    has_researcher = access.agents(conversation).filter(handle=Agent.RESEARCHER).exists()
    policy = Policy.current()
    context = {
        **_latest(shown),
        "offers_watches": _offers_watches(conversation, policy),
        "conversation": conversation,
        "has_researcher": has_researcher,
        "is_update": True,
        "usage": _usage_if_capped(request.member, policy.subscription),
    }
    return render(request, "conversations/messages.html", context)


def _latest(messages: QuerySet[Message]) -> dict[str, Any]:
    """The newest messages: a page of them, or fewer where their replies are very long."""
    sizes = Reply.objects.filter(message=OuterRef("id")).values("message").annotate(all=Sum(Length("html")))
    newest = messages.annotate(size=Subquery(sizes.values("all"))).order_by("-created_at")
    found = list(newest.values_list("id", "size")[: MESSAGES_PER_PAGE + 1])
    sizes_before = accumulate((size or 0 for _, size in found[:MESSAGES_PER_PAGE]), initial=0)
    ids = [
        id for (id, _), size in zip(found[:MESSAGES_PER_PAGE], sizes_before, strict=False) if size < PAGE_HTML
    ]
    withdraw_outdated(Approval.objects.filter(reply__message__in=ids))
    shown = list(access.with_replies(Message.objects.filter(id__in=ids)).order_by("created_at"))
    return {
        "thread": access.with_kept_queries(access.with_abandoned_failed(shown)),
        "has_earlier": len(found) > len(ids),
    }


@member_page
def conversation_list(request: MemberRequest) -> HttpResponse:
    words, skip = one_line(request.GET.get("q", ""))[:200], parse_int(request.GET.get("skip"), 0)
    if not words:
        return render(request, "conversations/list.html#rows", {"skip": skip})
    page = search(request.member, words, skip=skip)
    return render(request, "conversations/found.html", {"words": words, "skip": skip, "page": page})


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
    conversations = access.with_held(access.listed(request.member)).filter(project=found)
    context = {
        "project": found,
        "tab": "conversations",
        "page": page_of(request, conversations.select_related("owner__user").order_by("-updated_at")),
    }
    return render(request, "conversations/of_project.html", context)


@member_page
def new_project_chat(request: MemberRequest, id: UUID) -> HttpResponse:
    context = chat_context(request, None, project_access.project(request.member, id))
    return render(request, "conversations/chat.html", context)
