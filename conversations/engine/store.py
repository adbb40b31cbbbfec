"""The engine's reads and writes. Each function is one hop to the database."""

from dataclasses import asdict, dataclass
from typing import Any
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from agents.models import Agent
from billing import tallies
from billing.models import Tally
from conversations.engine.markdown import render
from conversations.models import Message, Reply, Status, new_lease
from conversations.serializers import reply_json
from websearch.notices import Notice
from websearch.policy import Policy, org_rules
from websearch.sites import Rules

MAX_HISTORY = 100
INTERRUPTED = Notice("model_error", "The server stopped before this reply was finished.")


@dataclass(frozen=True, slots=True)
class Exchange:
    message: Message
    replies: list[Reply]


@dataclass(frozen=True, slots=True)
class Brief:
    """All that answering needs from the database."""

    reply: Reply
    agent: Agent | None
    # Oldest first. The last is the message to answer, with the replies that it already has.
    exchanges: list[Exchange]
    search_off: Notice | None
    rules: Rules


def load(reply_id: UUID) -> Brief:
    reply = Reply.objects.select_related("agent").get(id=reply_id)
    asked = Message.objects.get(id=reply.message_id)
    before = Message.objects.filter(conversation_id=asked.conversation_id, created_at__lt=asked.created_at)
    exchanges = {
        each.id: Exchange(each, []) for each in [*before.order_by("-created_at")[:MAX_HISTORY]][::-1]
    }
    exchanges[asked.id] = Exchange(asked, [])
    earlier = Reply.objects.filter(message_id__in=exchanges, retried=False, created_at__lt=reply.created_at)
    answered = [each for each in earlier.defer("html", "claims", "activity") if each.text]
    for each in answered:
        exchanges[each.message_id].replies.append(each)

    is_researcher = reply.handle == Agent.RESEARCHER
    return Brief(
        reply=reply,
        agent=reply.agent,
        exchanges=list(exchanges.values()),
        search_off=Policy.current().why_off() if is_researcher else None,
        rules=org_rules() if any(each.sources for each in answered) else Rules(),
    )


@transaction.atomic
def save_progress(drafts: dict[UUID, dict[str, Any]]) -> list[UUID]:
    """Saves each running reply under a new lease. Returns those that are not to go on."""
    running = Reply.objects.filter(status=Status.RUNNING, stop_requested=False)
    lease = new_lease()
    return [
        id for id, fields in drafts.items() if not running.filter(id=id).update(lease_until=lease, **fields)
    ]


def finish(org_id: UUID, reply_id: UUID, fields: dict[str, Any]) -> dict[str, Any]:
    with transaction.atomic():
        if Reply.objects.filter(id=reply_id, status=Status.RUNNING).update(**fields):
            sites = {source["site"] for source in fields["sources"] if source["site"]}
            tallies.add(org_id, [(Tally.CITED, site, 1) for site in sites])
    return as_it_stands(reply_id)


def as_it_stands(reply_id: UUID) -> dict[str, Any]:
    reply = Reply.objects.filter(id=reply_id).first()
    # A reader may still be waiting when the conversation is deleted.
    return reply_json(judge_lease(reply) if reply else Reply(id=reply_id, status=Status.STOPPED))


def judge_lease(reply: Reply) -> Reply:
    """A reply whose writer is gone has failed. Every read asks, so nothing depends on a sweeper."""
    if not reply.is_running:
        return reply
    reply.html = render(reply.text, reply.sources) if reply.text else ""
    if reply.lease_until < timezone.now():
        Reply.objects.filter(id=reply.id, status=Status.RUNNING, lease_until=reply.lease_until).update(
            status=Status.FAILED,
            html=reply.html,
            notices=[*reply.notices, asdict(INTERRUPTED)],
            activity=[
                step | {"status": "stopped"} if step["status"] == "running" else step
                for step in reply.activity
            ],
        )
        reply.refresh_from_db()
    return reply
