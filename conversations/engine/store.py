"""The engine's database access. Each function is synchronous, so that it takes one `in_org` call."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Prefetch, prefetch_related_objects
from django.utils import timezone

from agents.llm.endpoint import Endpoint, installation_endpoint
from agents.models import Agent, Integration
from billing import tallies
from billing.models import Tally
from conversations.engine.gate import Exposure
from conversations.models import Approval, Conversation, Message, Reply, Status, new_lease
from conversations.serializers import reply_json
from documents.markdown import render
from projects import diffs, files
from projects.models import Project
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
class AgentProfile:
    """An agent with its model endpoint, helpers and integrations loaded."""

    agent: Agent
    endpoint: Endpoint
    helpers: Sequence[Agent] = ()
    integrations: Sequence[Integration] = ()
    has_knowledge: bool = False
    # Why web search is off. Set only for @researcher, which cannot answer without it.
    search_off: Notice | None = None


@dataclass(frozen=True, slots=True)
class ReplyInput:
    """All that answering needs from the database."""

    conversation: Conversation
    profile: AgentProfile
    # Oldest first. The last is the message to answer, with the replies that it already has.
    exchanges: list[Exchange]
    exposure: Exposure = Exposure.CLEAN
    searches_made: int = 0
    rules: Rules = field(default_factory=Rules)


def profile_of(agent: Agent) -> AgentProfile:
    endpoint = installation_endpoint(agent.model)
    if agent.built_in:
        search_off = Policy.current().disabled_notice() if agent.handle == Agent.RESEARCHER else None
        return AgentProfile(agent, endpoint, search_off=search_off)
    return AgentProfile(
        agent,
        endpoint,
        list(agent.helpers.filter(archived=False)),
        # `offered_tools` repairs schemas, which is slow. Evaluate it here, off the event loop.
        [integration for integration in agent.integrations.all() if integration.offered_tools],
        agent.documents.exists(),
    )


def load(reply: Reply, *, is_first: bool) -> ReplyInput:
    """`is_first` says that nothing in the conversation comes before this reply and its message."""
    question, conversation = reply.message, reply.message.conversation
    assert reply.agent is not None
    if conversation.project_id:
        prefetch_related_objects([question], "author__user")
    if is_first:
        return ReplyInput(conversation, profile_of(reply.agent), [Exchange(question, [])])
    before = conversation.messages.filter(created_at__lt=question.created_at).order_by("-created_at")
    if conversation.project_id:
        before = before.select_related("author__user")
    exchanges = {each.id: Exchange(each, []) for each in [question, *before[:MAX_HISTORY]][::-1]}
    earlier = Reply.objects.filter(message_id__in=exchanges, created_at__lt=reply.created_at)

    exposure, searches = Exposure.CLEAN, 0
    answered = []
    for each in earlier.defer("html", "held").prefetch_related(_approvals_without_content()):
        if each.message_id == question.id:
            exposure = Exposure.EXPOSED if each.exposed else exposure
            searches += sum(
                (step["tool"], step["status"]) == ("web_search", "succeeded") for step in each.activity
            )
        if (each.text or each.approvals.all()) and not each.retried:
            # A running reply has not saved `from_web` yet, but an approval proves that it read web text.
            if each.from_web or each.approvals.all():
                exposure = max(exposure, Exposure.DERIVED)
            exchanges[each.message_id].replies.append(each)
            answered.append(each)
    if any(each.message.is_report for each in exchanges.values()):
        exposure = max(exposure, Exposure.DERIVED)

    return ReplyInput(
        conversation=conversation,
        profile=profile_of(reply.agent),
        exchanges=list(exchanges.values()),
        exposure=exposure,
        searches_made=searches,
        rules=org_rules() if any(each.sources for each in answered) else Rules(),
    )


def _approvals_without_content() -> Any:
    return Prefetch("approvals", Approval.objects.defer("content", "diff", "arguments"))


@transaction.atomic
def save_progress(drafts: dict[UUID, dict[str, Any]]) -> list[UUID]:
    """Saves each running reply and renews its lease. Returns the ids of those that must stop."""
    running = Reply.objects.filter(status=Status.RUNNING, stop_requested=False)
    lease = new_lease()
    return [
        id for id, fields in drafts.items() if not running.filter(id=id).update(lease_until=lease, **fields)
    ]


@transaction.atomic
def finish(reply: Reply, fields: dict[str, Any]) -> dict[str, Any]:
    if not Reply.objects.filter(id=reply.id, status=Status.RUNNING).update(**fields):
        return current_reply_json(reply.id)
    count_citations(reply.org_id, fields["sources"])
    return reply_json(Reply(id=reply.id, handle=reply.handle, **fields))


def count_citations(org_id: UUID, sources: list[dict[str, Any]]) -> None:
    tallies.add(org_id, {(Tally.CITED, source["site"], 1) for source in sources if source["site"]})


def current_reply_json(reply_id: UUID) -> dict[str, Any]:
    reply = Reply.objects.filter(id=reply_id).first()
    # A reader may still be waiting when the conversation is deleted.
    return reply_json(fail_if_abandoned(reply) if reply else Reply(id=reply_id, status=Status.STOPPED))


def fail_if_abandoned(reply: Reply) -> Reply:
    """Fails a running reply whose lease has expired. Called on every read, so no cleanup task is needed."""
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


@transaction.atomic
def hold_change(project: Project, change: files.Change, **fields: Any) -> None:
    """Replaces the reply's pending change to the file. The id is new, as an id means one exact change."""
    Approval.objects.filter(reply_id=fields["reply_id"], path=change.path, decision=Approval.PENDING).delete()
    if change.content is None and not change.base:
        return  # Created and deleted in one reply.
    file = files.check(project, change)
    Approval.objects.create(
        org_id=project.org_id,
        path=file.path,
        base_version=0 if file.deleted else file.version,
        content=change.content or "",
        deletes=change.content is None,
        addresses=sorted(change.addresses or ()),
        diff=diffs.unified(file.path, None if file.deleted else file.latest().content, change.content),
        **fields,
    )
