import re
from datetime import timedelta
from enum import Enum
from functools import partial
from uuid import UUID

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from agents.models import HANDLE, Agent
from conversations import access, live
from conversations.engine import slots
from conversations.engine.run import Turn
from conversations.engine.runner import runner
from conversations.engine.store import judge_lease
from conversations.mentions import mentioned
from conversations.models import MAX_MESSAGE, Conversation, Door, Message, Reply, Status
from conversations.projects import access as projects
from orgs.errors import Conflict
from orgs.models import Member
from orgs.text import one_line, shorten, storable
from orgs.throttle import throttle
from websearch.models import KeptQuery

MAX_AGENTS_A_MESSAGE = 5
MAX_REPLIES_A_MESSAGE = 20


class Usual(Enum):
    AGENT = "the one that answered last, else @assistant"


def start_conversation(
    *, actor: Member, project_id: UUID | None = None, temporary: bool = False
) -> Conversation:
    project = projects.project(actor, project_id) if project_id else None
    if project and temporary:
        raise ValidationError({"temporary": "A temporary chat is personal, so it cannot be in a project."})
    return Conversation.objects.create(org_id=actor.org_id, owner=actor, project=project, temporary=temporary)


def start_playground(*, actor: Member, agent: Agent) -> Conversation:
    actor.require_author()
    fields = {"door": Door.PLAYGROUND, "agent": agent, "last_agent": agent.handle}
    return Conversation.objects.create(org_id=actor.org_id, owner=actor, **fields)


def rename_conversation(*, actor: Member, conversation: Conversation, title: str) -> None:
    conversation.title = one_line(title)
    if not 0 < len(conversation.title) <= 200:
        raise ValidationError({"title": "A title has 1 to 200 characters."})
    conversation.save(update_fields=["title"])


@transaction.atomic
def delete_conversation(*, actor: Member, conversation: Conversation) -> None:
    if conversation.project_id and conversation.owner_id != actor.id:
        projects.require_admin(actor, conversation.project_id)
    replies = Reply.objects.filter(message__conversation=conversation)
    for reply_id in replies.filter(status=Status.RUNNING).values_list("id", flat=True):
        transaction.on_commit(partial(runner.stop, reply_id))
    KeptQuery.objects.filter(reply_id__in=replies.values("id")).delete()
    conversation.delete()


def send_message(
    *, actor: Member, conversation: Conversation, text: str, agent: str | Usual | None = Usual.AGENT
) -> tuple[Message, list[Reply]]:
    """The agents that the text mentions answer, in turn. Without a mention, `agent` does."""
    text = valid_text(text)
    answering = _answering(conversation, text, agent)
    with slots.taking(actor.org_id, len(answering)):
        throttle(actor)
        with transaction.atomic():
            return post(Turn(actor.org_id, actor), conversation, text, answering)


def post(
    turn: Turn, conversation: Conversation, text: str, agents: list[Agent]
) -> tuple[Message, list[Reply]]:
    """Every door's way in. The caller has taken a slot for each agent, and opened the transaction."""
    message = Message(org_id=turn.org_id, conversation=conversation, author=turn.asker, text=text)
    turn.opens_conversation = not conversation.title
    _touch(message, agents)
    message.save()
    return message, _start_replies(turn, message, agents)


def answer_again(*, actor: Member, reply: Reply, agent: str = "") -> Reply:
    """Retry, or with `agent`, put the same message to another one."""
    if reply.message.conversation.door == Door.API:
        raise Conflict("Its history is the client's, so send the request again from there.")
    with slots.taking(actor.org_id, 1), transaction.atomic():
        return _answer_again(actor, reply, agent)


def _answer_again(actor: Member, reply: Reply, agent: str) -> Reply:
    message = Message.objects.select_for_update().get(id=reply.message_id)
    earlier = [judge_lease(each) for each in message.replies.all()]
    if any(each.is_running for each in earlier):
        raise Conflict("This message is still being answered.")
    if len(earlier) >= MAX_REPLIES_A_MESSAGE:
        raise Conflict(f"A message can have {MAX_REPLIES_A_MESSAGE} replies. Send it again as a new one.")
    answering = _answering(message.conversation, "", agent or reply.handle)
    throttle(actor)
    if not agent:
        Reply.objects.filter(id=reply.id).update(retried=True)
    _touch(message, answering)
    return _start_replies(Turn(actor.org_id, actor), message, answering)[0]


def stop_reply(reply: Reply) -> None:
    # The process that writes the reply saves it, so the text is exactly what was streamed. The mark in
    # the row reaches that process even if the word does not.
    if Reply.objects.filter(id=reply.id, status=Status.RUNNING).update(stop_requested=True):
        runner.stop(reply.id)


def valid_text(text: str, *, limit: int = MAX_MESSAGE) -> str:
    text = storable(text.replace("\r\n", "\n").replace("\r", "\n")).rstrip().lstrip("\n")
    if not any(character.isprintable() and not character.isspace() for character in text):
        raise ValidationError({"text": "Write a message first."})
    if len(text) > limit:
        raise ValidationError(
            {"text": f"A message can have {limit:,} characters. This one has {len(text):,}."}
        )
    return text


def _answering(conversation: Conversation, text: str, agent: str | Usual | None) -> list[Agent]:
    handles = mentioned(text)[:200]
    if isinstance(agent, Usual):
        fallbacks = [conversation.last_agent, Agent.ASSISTANT]
    else:
        fallbacks = [agent.removeprefix("@").lower()] if agent else []
    here = {each.handle: each for each in access.agents(conversation).filter(handle__in=handles + fallbacks)}

    if conversation.door == Door.APP:
        _refuse_outsiders(set(handles) - here.keys())
    if named := [here[handle] for handle in handles if handle in here]:
        if len(named) > MAX_AGENTS_A_MESSAGE:
            raise ValidationError({"text": f"A message can mention {MAX_AGENTS_A_MESSAGE} agents."})
        return named
    chosen = [here[handle] for handle in fallbacks if handle in here][:1]
    if isinstance(agent, str) and fallbacks and not chosen:
        place = "project" if conversation.project_id else "conversation"
        raise ValidationError({"agent": f"There is no agent @{fallbacks[0]} in this {place}."})
    return chosen


def _refuse_outsiders(handles: set[str]) -> None:
    if handles and (outsider := Agent.objects.filter(handle__in=handles).first()):
        why = "is archived" if outsider.archived else "is not in this project. A project admin can add it"
        raise ValidationError({"text": f"{outsider} {why}."})


def _title(text: str) -> str:
    line = one_line(text[:400].partition("```")[0]) or one_line(text[:400].replace("`", ""))
    return shorten(re.sub(rf"(?i)^(?:@{HANDLE}[,:]? )+", "", line), 70)


def _touch(message: Message, answering: list[Agent]) -> None:
    changes = {}
    if not message.conversation.title:
        # So a conversation has a title from its first message on.
        changes["title"] = message.conversation.title = _title(message.text) or "…"
    if answering:
        changes["last_agent"] = answering[-1].handle
    live.changed(message.conversation, message.id, **changes)


def _start_replies(turn: Turn, message: Message, agents: list[Agent]) -> list[Reply]:
    now = timezone.now()
    replies = Reply.objects.bulk_create(
        Reply(
            org_id=turn.org_id,
            message=message,
            agent=agent,
            handle=agent.handle,
            created_at=now + timedelta(microseconds=place),
        )
        for place, agent in enumerate(agents)
    )
    transaction.on_commit(partial(runner.start, turn, replies))
    return replies
