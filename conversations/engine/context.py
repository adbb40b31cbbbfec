"""The state that tools work with: per message, per reply and per agent run."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from typing import Any
from uuid import UUID

from agents.models import MAX_SEARCHES, Agent
from billing.allowance import DailyLimit
from conversations.engine.draft import Draft
from conversations.engine.gate import Gate
from conversations.engine.reply_input import AgentProfile, ReplyInput
from conversations.engine.transcript import Transcript
from conversations.models import Attachment, Conversation, Reply
from core.clock import time_zone_of_request
from documents.index import DocumentIndex
from orgs.access import Access
from orgs.models import Member
from websearch.fetch import PageCache
from websearch.notices import Notice, SearchRefused
from websearch.screening.copied import ConfidentialTexts
from websearch.sites import Rules


class ToolError(Exception):
    """Goes back to the model as the tool's result."""

    def __init__(self, code: str, detail: str) -> None:
        super().__init__(code)
        self.code, self.detail = code, detail


class AccessEnded(Exception):
    """The person who asked may no longer use the conversation, so the reply stops."""


@dataclass(frozen=True, slots=True)
class Visitor:
    """An anonymous widget visitor, limited to the tools and searches that the agent's author published."""

    tools: frozenset[str]
    searches: DailyLimit


@dataclass(frozen=True, slots=True)
class Assignment:
    """What a study or a watch asks of an agent. It gets no history, and no file or integration tool."""

    write: Callable[["AgentRun", Transcript, ReplyInput], Awaitable[None]]
    # What the person wrote. A model may have written the message, so its addresses do not count as typed.
    typed: Sequence[str] = field(default=(), repr=False)
    # The replies whose text or sources it uses.
    draws_on: Sequence[Reply] = ()
    calls_model: bool = True


@dataclass(slots=True)
class MessageContext:
    """State shared by every reply and helper agent that answers one message."""

    org_id: UUID
    asker: Member | None
    gate: Gate = field(default_factory=Gate)
    searches_left: int = MAX_SEARCHES
    helper_calls: int = 0
    opens_conversation: bool = False
    is_retry: bool = False
    time_zone: tzinfo = field(default_factory=time_zone_of_request)
    # The asker's access to the conversation. None for a visitor.
    access: Access | None = None
    visitor: Visitor | None = None
    assignment: Assignment | None = None
    # Earlier messages that an API client sent with its request. Their origin is unknown, so untrusted.
    client_history: list[dict[str, Any]] = field(default_factory=list, repr=False)
    confidential: ConfidentialTexts = field(default_factory=ConfidentialTexts, repr=False)
    pages: PageCache = field(default_factory=PageCache, repr=False)
    # The attachments that have been loaded, by id.
    attached: dict[UUID, DocumentIndex] = field(default_factory=dict, repr=False)


@dataclass(slots=True)
class KnownFile:
    """A file as this reply last read or wrote it."""

    version: int
    content: str | None
    read_up_to: int
    held: bool = False
    # Where this version is shown. What the reply wrote itself has none, and so cannot be cited.
    link: str = ""
    unread: str = ""


@dataclass(slots=True)
class ReplyContext:
    """State shared by one reply's agent and its helpers."""

    reply_id: UUID
    conversation: Conversation
    draft: Draft
    # What people have typed in the conversation.
    user_texts: list[str] = field(repr=False)
    attachments: Sequence[Attachment] = ()
    downloads: int = 0
    files: dict[str, KnownFile] = field(default_factory=dict)
    held_calls: set[tuple[str, str]] = field(default_factory=set)


@dataclass(slots=True)
class AgentRun:
    """One run of an agent: either the one that replies, or a helper that it calls."""

    message: MessageContext
    reply: ReplyContext
    profile: AgentProfile
    # What it was asked, without mentions and addresses.
    question: str = field(repr=False)
    caller: "AgentRun | None" = None
    searches: int = 0
    # Set by a tool that has received the whole answer, which spares a last model call.
    is_finished: bool = False

    @property
    def agent(self) -> Agent:
        return self.profile.agent

    @property
    def draft(self) -> Draft:
        return self.reply.draft

    @property
    def has_model(self) -> bool:
        """Without one, replies quote passages."""
        return self.profile.models.is_set

    def chain(self) -> Iterator["AgentRun"]:
        """This run and its callers. A helper obeys the limits of them all."""
        run: AgentRun | None = self
        while run:
            yield run
            run = run.caller

    @property
    def rules(self) -> Rules:
        return self.agent.rules & self.caller.rules if self.caller else self.agent.rules

    @property
    def searches_left(self) -> int:
        own = (run.agent.max_searches - run.searches for run in self.chain())
        return max(min(self.message.searches_left, *own), 0)

    def take_search(self) -> None:
        """Counts one search, or raises at the limit. Synchronous, so parallel calls cannot exceed it."""
        if not self.searches_left:
            raise SearchRefused("reply_limit")
        self.message.searches_left -= 1
        for run in self.chain():
            run.searches += 1

    def refusal(self, notice: Notice) -> ToolError:
        """Shows the notice to the reader, and returns the error to give the model."""
        self.draft.notice(notice)
        if self.message.visitor and notice.code not in ("reply_limit", "query_screened"):
            # Hide the cause: the model could repeat it to the visitor.
            return ToolError("unavailable", "That cannot be looked up right now.")
        return ToolError(notice.code, notice.detail)

    def report_omitted_tools(self, tools: list[str], why: str) -> None:
        names = ", ".join(tools[:10]) + (f" and {len(tools) - 10} more" if len(tools) > 10 else "")
        self.draft.step("integrations", "").end("off", f"Could not offer {names}", remark=why)

    def approval_fields(self) -> dict[str, Any]:
        return {
            "reply_id": self.reply.reply_id,
            "agent": self.agent.handle,
            "proposer_id": self.agent.id,
            "asked_by": str(self.message.asker),
            "hosts": list(self.message.gate.hosts),
        }
