"""What a tool can see of the reply that it works for."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from agents.models import MAX_SEARCHES, Agent
from conversations.engine.draft import Draft
from conversations.engine.gate import Gate
from conversations.engine.store import Profile
from conversations.models import Conversation
from orgs.models import Member
from websearch.sites import Rules


@dataclass(slots=True)
class Turn:
    """What belongs to a person's message. Every reply and helper that answers it shares this."""

    org_id: UUID
    asker: Member | None
    gate: Gate = field(default_factory=Gate)
    searches_left: int = MAX_SEARCHES
    helper_calls: int = 0


@dataclass(slots=True)
class Seen:
    """A file as this reply knows it."""

    version: int
    content: str | None
    read_up_to: int
    held: bool = False


@dataclass(slots=True)
class Work:
    """What belongs to one reply. Its helpers share this."""

    reply_id: UUID
    conversation: Conversation
    draft: Draft
    files: dict[str, Seen] = field(default_factory=dict)
    held_calls: set[tuple[str, str]] = field(default_factory=set)


@dataclass(slots=True)
class Run:
    """One agent at work: the one that replies, or a helper."""

    turn: Turn
    work: Work
    profile: Profile
    caller: "Run | None" = None
    searches: int = 0
    out_of_searches: bool = False

    @property
    def agent(self) -> Agent:
        return self.profile.agent

    @property
    def draft(self) -> Draft:
        return self.work.draft

    def chain(self) -> Iterator["Run"]:
        """This run and its callers. A helper obeys the limits of them all."""
        run: Run | None = self
        while run:
            yield run
            run = run.caller

    @property
    def rules(self) -> Rules:
        return self.agent.rules & self.caller.rules if self.caller else self.agent.rules

    def take_search(self) -> bool:
        if self.turn.searches_left > 0 and all(run.searches < run.agent.max_searches for run in self.chain()):
            self.turn.searches_left -= 1
            for run in self.chain():
                run.searches += 1
        else:
            self.out_of_searches = True
        return not self.out_of_searches

    def approval_fields(self) -> dict[str, Any]:
        return {
            "reply_id": self.work.reply_id,
            "agent": self.agent.handle,
            "asked_by": str(self.turn.asker),
            "hosts": list(self.turn.gate.hosts),
        }
