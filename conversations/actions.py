import re
from collections.abc import Callable
from datetime import timedelta
from difflib import get_close_matches
from functools import partial
from uuid import UUID

from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.utils import timezone

from agents.models import HANDLE, Agent
from agents.own_model import notice
from conversations import access, live
from conversations.engine import slots
from conversations.engine.context import MessageContext
from conversations.engine.footnotes import reply_with_footnotes
from conversations.engine.runner import runner
from conversations.engine.sources import Source
from conversations.engine.store import fail_if_abandoned
from conversations.export.markdown import doubts
from conversations.mentions import mentioned
from conversations.models import MAX_MESSAGE, Approval, Channel, Conversation, Message, Reply, Status
from conversations.summary import noted_claims
from conversations.withdrawals import withdraw
from core.erasing import erase
from core.errors import Conflict
from core.text import one_line, shorten, storable
from orgs.access import Access
from orgs.audit import record
from orgs.models import Member
from orgs.throttle import throttle
from projects import access as project_access
from projects import files
from projects.models import FileVersion
from websearch.models import KeptQuery

MAX_AGENTS_PER_MESSAGE = 5
MAX_REPLIES_PER_MESSAGE = 20


def start_conversation(
    *, actor: Member, project_id: UUID | None = None, temporary: bool = False
) -> Conversation:
    project = project_access.project(actor, project_id) if project_id else None
    if project and temporary:
        raise ValidationError({"temporary": "A temporary chat is personal, so it cannot be in a project."})
    return Conversation.objects.create(org_id=actor.org_id, owner=actor, project=project, temporary=temporary)


def start_playground(*, actor: Member, agent: Agent) -> Conversation:
    actor.require_author()
    return Conversation.objects.create(
        org_id=actor.org_id, owner=actor, channel=Channel.PLAYGROUND, agent=agent
    )


@transaction.atomic
def rename_conversation(*, actor: Member, conversation: Conversation, title: str) -> None:
    access.require_manager(actor, conversation)
    conversation.title = one_line(title)
    if not 0 < len(conversation.title) <= 200:
        raise ValidationError({"title": "A title has 1 to 200 characters."})
    conversation.save(update_fields=["title"])
    _record_if_shared(actor, "conversation.renamed", conversation)


def delete_conversation(*, actor: Member, conversation: Conversation) -> None:
    access.require_manager(actor, conversation)
    replies = Reply.objects.filter(message__conversation=conversation)
    for reply_id in replies.filter(status=Status.RUNNING).values_list("id", flat=True):
        runner.stop(reply_id)
    _record_if_shared(actor, "conversation.deleted", conversation)
    KeptQuery.objects.filter(reply_id__in=replies.values("id")).delete()
    erase(Conversation.objects.filter(id=conversation.id))


def _record_if_shared(actor: Member, action: str, conversation: Conversation) -> None:
    # Without its title, which is part of what was said, and must go when it is erased.
    if conversation.project:
        record(actor, action, f"A conversation in {conversation.project}, started by {conversation.owner}")


def send_message(
    *, actor: Member, conversation: Conversation, text: str, agent: str | None = ""
) -> tuple[Message, list[Reply]]:
    """The mentioned agents answer in turn, or else `agent` does: "" is the last one, and None is nobody."""
    text = valid_text(text)
    return start_replies(
        MessageContext(actor.org_id, actor),
        _agents_to_answer(conversation, text, agent),
        partial(_new_message, actor, conversation, text, agent),
    )


def edit_message(*, actor: Member, message: Message, text: str) -> tuple[Message, list[Reply]]:
    """Sends the text in the message's place. That, and all that followed it, stays as an earlier version."""
    text, conversation = valid_text(text), message.conversation
    if message.author_id != actor.id or message.is_report:
        raise PermissionDenied("You can edit only your own messages.")
    if message.kind or conversation.channel == Channel.API:
        raise Conflict("This message cannot be edited. Send a new one.")
    answered_by = message.replies.filter(agent__in=access.agents(conversation)).values_list(
        "agent__handle", flat=True
    )
    agent = None if message.no_agent_chosen else answered_by.last() or ""

    def replace() -> Message:
        # This also locks the conversation, so that no message can come in between.
        live.changed(conversation, live.EVERYTHING)
        later = conversation.thread().filter(replaced_at=None, created_at__gte=message.created_at)
        if not later.filter(id=message.id).exists():
            raise Conflict("This message has been edited already. Edit its latest version.")
        if later.exclude(author=actor).exists():
            raise Conflict("Someone else has written since, so send this as a new message.")
        replies = Reply.objects.filter(message__in=later)
        for reply in replies.filter(status=Status.RUNNING):
            transaction.on_commit(partial(stop_reply, reply))
        withdraw(Approval.objects.filter(reply__in=replies), "The message was edited.")
        later.update(replaced_at=timezone.now())
        if conversation.title == title_for(message.text):
            conversation.title = title_for(text) or "…"
            conversation.save(update_fields=["title"])
        return _new_message(actor, conversation, text, agent)

    return start_replies(
        MessageContext(actor.org_id, actor), _agents_to_answer(conversation, text, agent), replace
    )


def _new_message(actor: Member, conversation: Conversation, text: str, agent: str | None) -> Message:
    return Message(
        org_id=actor.org_id, conversation=conversation, author=actor, text=text, no_agent_chosen=agent is None
    )


def answer_again(*, actor: Member, reply: Reply, agent: str = "") -> Reply:
    """Retries the reply or, given `agent`, has that agent answer the same message."""
    conversation = reply.message.conversation
    if conversation.channel == Channel.API:
        raise Conflict("Its history is the client's, so send the request again from there.")
    if reply.message.kind:
        raise Conflict("This reply is part of a study or a watch, so run it again from there.")

    def lock_message() -> Message:
        message = Message.objects.select_for_update().get(id=reply.message_id)
        if message.replaced_at:
            raise Conflict("This is an earlier version of the conversation.")
        earlier = [fail_if_abandoned(each) for each in message.replies.all()]
        if any(each.is_running for each in earlier):
            raise Conflict("This message is still being answered.")
        if len(earlier) >= MAX_REPLIES_PER_MESSAGE:
            raise Conflict(
                f"A message can have {MAX_REPLIES_PER_MESSAGE} replies. Send it again as a new one."
            )
        # A good answer stays until a new one has come: see `store.finish`.
        attempts = [each for each in earlier if each.agent_id == answering.id]
        Reply.objects.filter(id__in=[each.id for each in attempts if not each.is_whole]).update(retried=True)
        withdraw(Approval.objects.filter(reply__in=attempts), "The reply was retried.")
        return message

    handle = agent or (reply.agent.handle if reply.agent else reply.handle)
    answering = agent_in(conversation, handle)
    context = MessageContext(actor.org_id, actor, is_retry=True)
    _, [new_reply] = start_replies(context, [answering], lock_message)
    return new_reply


def start_replies(
    context: MessageContext, agents: list[Agent], prepare_message: Callable[[], Message]
) -> tuple[Message, list[Reply]]:
    """Every reply starts here, whatever its channel.

    `prepare_message` runs inside the transaction and returns the message to answer, saved or not.
    """
    # Slots first: the server replays a request that raises Busy, so it must have counted and stored nothing.
    with slots.reserve(context.org_id, len(agents)):
        if context.asker:
            notice.require_read(context.asker)
            throttle(context.asker)
        with transaction.atomic():
            message = prepare_message()
            context.opens_conversation = not message.conversation.title
            if context.asker:
                require = partial(access.require_still_open, context.asker, message.conversation.project_id)
                context.access = Access(context.org_id, require)
            note_message(message)
            if message._state.adding:
                message.save()
            replies = _create_replies(message, agents)
            transaction.on_commit(partial(runner.start, context, replies))
    return message, replies


def stop_reply(reply: Reply) -> None:
    # The process that writes the reply also saves it, so the text is exactly what was streamed.
    # Set stop_requested too: the Redis message may be lost.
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


def agent_in(conversation: Conversation, handle: str) -> Agent:
    [agent] = _agents_to_answer(conversation, "", handle)
    return agent


def _agents_to_answer(conversation: Conversation, text: str, agent: str | None) -> list[Agent]:
    handles = mentioned(text)[:200]
    if agent == "":
        fallbacks = [access.last_agent(conversation), Agent.ASSISTANT]
    else:
        fallbacks = [agent.removeprefix("@").lower()] if agent else []
    candidates = access.agents(conversation).filter(handle__in=handles + fallbacks)
    available = {each.handle: each for each in candidates}

    if conversation.channel == Channel.APP:
        _reject_unavailable_agents(set(handles) - available.keys())
    if named := [available[handle] for handle in handles if handle in available]:
        if len(named) > MAX_AGENTS_PER_MESSAGE:
            raise ValidationError({"text": f"A message can mention {MAX_AGENTS_PER_MESSAGE} agents."})
        return named
    chosen = [available[handle] for handle in fallbacks if handle in available][:1]
    if chosen and handles and text.lstrip().startswith("@"):
        _reject_misspelt_agent(conversation, handles[0])
    if agent and not chosen:
        place = "project" if conversation.project_id else "conversation"
        raise ValidationError({"agent": f"There is no agent @{fallbacks[0]} in this {place}."})
    return chosen


def _reject_unavailable_agents(handles: set[str]) -> None:
    if handles and (unavailable := Agent.objects.filter(handle__in=handles).first()):
        why = "is archived" if unavailable.archived else "is not in this project. A project admin can add it"
        raise ValidationError({"text": f"{unavailable} {why}."})


def _reject_misspelt_agent(conversation: Conversation, handle: str) -> None:
    """Another agent would answer in the place of the one that was meant."""
    known = access.agents(conversation).values_list("handle", flat=True)
    if meant := get_close_matches(handle[:50], list(known), n=1, cutoff=0.8):
        problem = f"There is no agent @{handle}. Did you mean @{meant[0]}? If not, put it in `backticks`."
        raise ValidationError({"text": problem})


def title_for(text: str) -> str:
    line = one_line(text[:400].partition("```")[0]) or one_line(text[:400].replace("`", ""))
    return shorten(re.sub(rf"(?i)^(?:@{HANDLE}[,:]? )+", "", line), 70)


def note_message(message: Message) -> None:
    changes = {}
    if not message.conversation.title:
        # Never empty: an empty title marks a conversation that has no messages yet.
        changes["title"] = message.conversation.title = title_for(message.text) or "…"
    live.changed(message.conversation, message.id, **changes)


def _create_replies(message: Message, agents: list[Agent]) -> list[Reply]:
    now = timezone.now()
    return Reply.objects.bulk_create(
        Reply(
            org_id=message.org_id,
            message=message,
            agent=agent,
            handle=agent.handle,
            created_at=now + timedelta(microseconds=place),
        )
        for place, agent in enumerate(agents)
    )


def save_reply(*, actor: Member, reply: Reply, path: str) -> FileVersion:
    project = reply.message.conversation.project
    if project is None:
        raise ValidationError("Files belong to projects, and this conversation is in none.")
    if reply.is_running or not reply.text:
        raise ValidationError("This reply has no finished text to save.")
    sources = {each["number"]: Source.from_stored(each) for each in reply.sources}
    text = reply_with_footnotes(f"{reply.text}\n", source=sources.get, today=reply.created_at.date())
    if noted_claims(reply.claims):
        text += f"\n{doubts(reply)}\n"
    change = files.Change(path, text, 0, reply.from_web, [source.url for source in sources.values()])
    remark = f"Saved from a reply by @{reply.handle}"
    origin = f"{reply.message.conversation.get_absolute_url()}#r-{reply.id}"
    return files.apply(project, change, author=str(actor), remark=remark, origin=origin)
