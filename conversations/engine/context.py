"""What a tool can see of the reply that it works for."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from agents.models import MAX_SEARCHES, Agent
from billing.allowance import DailyShare
from conversations.engine.draft import Draft
from conversations.engine.gate import Gate
from conversations.engine.store import AgentProfile
from conversations.models import Conversation
from orgs.models import Member
from websearch.notices import Notice, SearchRefused
from websearch.sites import Rules


class ToolError(Exception):
    """Goes back to the model as the tool's result."""

    def __init__(self, code: str, detail: str) -> None:
        super().__init__(code)
        self.code, self.detail = code, detail


@dataclass(frozen=True, slots=True)
class Visitor:
    """A stranger at a widget: what its author has published, and nothing else."""

    tools: frozenset[str]
    searches: DailyShare


@dataclass(slots=True)
class MessageContext:
    """What belongs to a person's message. Every reply and helper that answers it shares this."""

    org_id: UUID
    asker: Member | None
    gate: Gate = field(default_factory=Gate)
    searches_left: int = MAX_SEARCHES
    helper_calls: int = 0
    opens_conversation: bool = False
    visitor: Visitor | None = None
    # Earlier messages that an API client sent along. Nobody knows where their text came from.
    callers_history: list[dict[str, Any]] = field(default_factory=list, repr=False)
    # File and knowledge text that a model was given. No query may copy from it.
    confidential: dict[str, None] = field(default_factory=dict, repr=False)


@dataclass(slots=True)
class KnownFile:
    """A file as this reply knows it."""

    version: int
    content: str | None
    read_up_to: int
    held: bool = False


@dataclass(slots=True)
class ReplyContext:
    """What belongs to one reply. Its helpers share this."""

    reply_id: UUID
    conversation: Conversation
    draft: Draft
    # What people have typed in the conversation.
    said: list[str] = field(repr=False)
    pages_read: int = 0
    files: dict[str, KnownFile] = field(default_factory=dict)
    held_calls: set[tuple[str, str]] = field(default_factory=set)


@dataclass(slots=True)
class AgentRun:
    """One agent at work: the one that replies, or a helper."""

    message: MessageContext
    reply: ReplyContext
    profile: AgentProfile
    caller: "AgentRun | None" = None
    searches: int = 0

    @property
    def agent(self) -> Agent:
        return self.profile.agent

    @property
    def draft(self) -> Draft:
        return self.reply.draft

    def chain(self) -> Iterator["AgentRun"]:
        """This run and its callers. A helper obeys the limits of them all."""
        run: AgentRun | None = self
        while run:
            yield run
            run = run.caller

    @property
    def rules(self) -> Rules:
        return self.agent.rules & self.caller.rules if self.caller else self.agent.rules

    def take_search(self) -> None:
        """Counts it before anything is awaited, so that calls made all at once cannot pass the limit."""
        if self.message.searches_left <= 0 or any(
            run.searches >= run.agent.max_searches for run in self.chain()
        ):
            raise SearchRefused("reply_limit")
        self.message.searches_left -= 1
        for run in self.chain():
            run.searches += 1

    def refusal(self, notice: Notice) -> ToolError:
        """Tells the reader, and returns what to tell the model."""
        self.draft.notice(notice)
        if self.message.visitor and notice.code not in ("reply_limit", "query_screened"):
            # What the model is told, it can repeat to the visitor.
            return ToolError("unavailable", "That cannot be looked up right now.")
        return ToolError(notice.code, notice.detail)

    def report_left_out(self, tools: list[str], why: str) -> None:
        names = ", ".join(tools[:10]) + (f" and {len(tools) - 10} more" if len(tools) > 10 else "")
        self.draft.step("integrations", "").end("off", f"Could not offer {names}", remark=why)

    def approval_fields(self) -> dict[str, Any]:
        return {
            "reply_id": self.reply.reply_id,
            "agent": self.agent.handle,
            "asked_by": str(self.message.asker),
            "hosts": list(self.message.gate.hosts),
        }
