"""Loads what a reply starts from: its agent, the history, and the state that the history leaves."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import Prefetch, prefetch_related_objects

from agents.llm.endpoint import Endpoint
from agents.models import Agent, Document, Integration
from agents.own_model.choice import OrgModels
from billing.models import Subscription
from conversations.engine.evidence import place_of
from conversations.engine.gate import Exposure
from conversations.engine.sources import Source
from conversations.engine.transcript import input_budget
from conversations.models import Approval, Attachment, Conversation, Message, Reply, Status
from documents.passages import Place
from websearch.notices import Notice
from websearch.policy import Policy, org_rules
from websearch.sites import Rules

MAX_HISTORY = 100

Quotations = dict[tuple[UUID, int], dict[str, Place | None]]


@dataclass(frozen=True, slots=True)
class Exchange:
    message: Message
    replies: list[Reply]


@dataclass(frozen=True, slots=True)
class AgentProfile:
    """An agent with its model endpoint, helpers and integrations loaded."""

    agent: Agent
    models: OrgModels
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
    # The organization's, if the conversation has a source or a typed address to apply them to.
    rules: Rules = field(default_factory=Rules)
    # When each knowledge document that was cited, and may still be, got its present text.
    documents: dict[str, datetime] = field(default_factory=dict)
    # By reply and source number, the quotations that were kept. For checking a claim that is repeated.
    passages: Quotations = field(default_factory=dict)
    attachments: Sequence[Attachment] = ()
    # Replies outside the history that it draws on.
    findings: Sequence[Reply] = ()

    @property
    def size(self) -> int:
        """In characters."""
        replies = sum(len(reply.text) for each in self.exchanges for reply in each.replies)
        return replies + sum(len(each.message.text) for each in self.exchanges)

    @property
    def last_quoted(self) -> list[str]:
        """What the reply before this message quoted from an agent's knowledge."""
        return [
            quotation
            for exchange in self.exchanges[-2:-1]
            for reply in exchange.replies
            for source in reply.sources
            if source["kind"] == "knowledge"
            for quotation in self.passages.get((reply.id, source["number"]), ())
            if quotation
        ][:5]

    @property
    def read_removed_files(self) -> list[str]:
        """Earlier replies that read an attachment which is now gone. They stand in for it in screening."""
        present = {str(each.id) for each in self.attachments}
        return [
            reply.text
            for reply in [*self.findings, *(reply for each in self.exchanges for reply in each.replies)]
            if any(step.get("attachment", "") not in ("", *present) for step in reply.activity)
        ]

    def may_cite_again(self, source: Source, reply: Reply) -> bool:
        if source.kind == "file":
            return True  # A version never changes.
        if source.kind == "attachment":
            return any(source.document == str(each.id) for each in self.attachments)
        if source.kind == "knowledge":
            return source.document in self.documents and self.documents[source.document] <= reply.created_at
        return self.rules.allows(source.site) and self.profile.agent.rules.allows(source.site)


def profile_of(agent: Agent, models: OrgModels, subscription: Subscription | None = None) -> AgentProfile:
    endpoint = models.endpoint(agent.model)
    if agent.built_in:
        search_off = (
            Policy.current(subscription).disabled_notice() if agent.handle == Agent.RESEARCHER else None
        )
        return AgentProfile(agent, models, endpoint, search_off=search_off)
    return AgentProfile(
        agent,
        models,
        endpoint,
        list(agent.helpers.filter(archived=False)),
        # `offered_tools` repairs schemas, which is slow. Evaluate it here, off the event loop.
        [integration for integration in agent.integrations.all() if integration.offered_tools],
        agent.documents.exists(),
    )


def load(reply: Reply, subscription: Subscription, *, is_first: bool) -> ReplyInput:
    """`is_first` says that nothing in the conversation comes before this reply and its message."""
    question, conversation = reply.message, reply.message.conversation
    assert reply.agent is not None
    if conversation.project_id:
        prefetch_related_objects([question], "author__user")
    profile = profile_of(reply.agent, OrgModels.of(subscription).with_key(), subscription)
    attachments = list(conversation.attached())
    if is_first:
        rules = org_rules() if "://" in question.text else Rules()
        return ReplyInput(
            conversation, profile, [Exchange(question, [])], rules=rules, attachments=attachments
        )

    before = conversation.thread().filter(replaced_at=None, created_at__lt=question.created_at)
    before = before.order_by("-created_at")
    if conversation.project_id:
        before = before.select_related("author__user")
    exchanges = {each.id: Exchange(each, []) for each in [question, *before[:MAX_HISTORY]][::-1]}
    earlier = Reply.objects.filter(message_id__in=exchanges, created_at__lt=reply.created_at)
    replies = list(earlier.defer("html", "held", "claims").prefetch_related(_approvals_without_content()))
    attempts = [each for each in replies if each.message_id == question.id]
    answered = _standing(replies, being_replaced=(question.id, reply.agent_id))
    for each in answered:
        exchanges[each.message_id].replies.append(each)

    messages = [each.message for each in exchanges.values()]
    steps = [step for each in attempts for step in each.activity]
    needs_rules = any(each.sources for each in answered) or any("://" in each.text for each in messages)
    return ReplyInput(
        conversation=conversation,
        profile=profile,
        exchanges=list(exchanges.values()),
        exposure=_exposure(messages, answered, attempts),
        searches_made=sum((step["tool"], step["status"]) == ("web_search", "succeeded") for step in steps),
        rules=org_rules() if needs_rules else Rules(),
        documents=_citable_documents(answered),
        passages=_kept_passages(list(exchanges.values()), input_budget(profile.endpoint.context_tokens)),
        attachments=attachments,
    )


def load_alone(reply: Reply, subscription: Subscription, findings: Sequence[Reply]) -> ReplyInput:
    """Without the conversation's history."""
    return replace(
        load(reply, subscription, is_first=True),
        exposure=Exposure.DERIVED if findings else Exposure.CLEAN,
        rules=org_rules(),
        documents=_citable_documents(findings),
        findings=findings,
    )


def _standing(replies: list[Reply], *, being_replaced: tuple[UUID, UUID | None]) -> list[Reply]:
    """The replies that belong in the history: of an agent's attempts at a message, its first good one."""
    chosen: dict[tuple[UUID, UUID | str | None], Reply] = {}
    for each in replies:
        key = (each.message_id, each.agent_id or each.handle)
        is_answered = key in chosen and chosen[key].status == Status.DONE
        if (each.text or each.approvals.all()) and not (each.retried or is_answered or key == being_replaced):
            chosen[key] = each
    return list(chosen.values())


def _exposure(messages: list[Message], answered: list[Reply], attempts: list[Reply]) -> Exposure:
    """`attempts` are the earlier replies to the message itself, whose state it keeps."""
    if any(each.exposed for each in attempts):
        return Exposure.EXPOSED
    if any(step.get("from_web") for each in attempts for step in each.activity):
        return Exposure.DOCUMENT
    # A running reply has not saved `from_web` yet, but an approval proves that it read web text.
    is_derived = any(each.from_web or each.approvals.all() for each in answered)
    return Exposure.DERIVED if is_derived or any(each.is_report for each in messages) else Exposure.CLEAN


def _kept_passages(exchanges: list[Exchange], room: int) -> Quotations:
    """Only for the replies that can fit in the prompt: a long table has thousands of claims."""
    ids = []
    for exchange in reversed(exchanges):
        ids += [reply.id for reply in exchange.replies if reply.sources]
        if (room := room - sum(len(reply.text) for reply in exchange.replies)) < 0:
            break
    passages: Quotations = defaultdict(dict)
    for reply_id, claims in Reply.objects.filter(id__in=ids).values_list("id", "claims"):
        for claim in claims:
            passages[reply_id, claim["passage_source"]][claim["passage"]] = place_of(claim)
    return passages


def _citable_documents(replies: Sequence[Reply]) -> dict[str, datetime]:
    cited = (source for reply in replies for source in reply.sources)
    ids = {source["document"] for source in cited if source["kind"] == "knowledge" and source.get("document")}
    if not ids:
        return {}
    found = Document.objects.filter(id__in=ids, agent__in=Agent.objects.all()).defer("text")
    rules = org_rules(with_own_sites=True) if any(each.site for each in found) else Rules()
    return {
        str(each.id): each.changed_at or each.created_at
        for each in found
        if not each.site or rules.allows(each.site)
    }


def _approvals_without_content() -> Any:
    return Prefetch("approvals", Approval.objects.defer("content", "diff", "arguments"))
