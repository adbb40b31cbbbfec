"""What a tool can see of the reply that it works for."""

from dataclasses import dataclass
from uuid import UUID

from agents.models import MAX_SEARCHES, Agent
from conversations.engine.draft import Draft


@dataclass(slots=True)
class Turn:
    """What belongs to a person's message. Every reply to it shares this."""

    org_id: UUID
    member_id: UUID
    searches_left: int = MAX_SEARCHES


@dataclass(slots=True)
class Run:
    """One agent at work."""

    turn: Turn
    agent: Agent
    draft: Draft
    searches: int = 0
    out_of_searches: bool = False

    def take_search(self) -> bool:
        if self.turn.searches_left > 0 and self.searches < self.agent.max_searches:
            self.turn.searches_left -= 1
            self.searches += 1
        else:
            self.out_of_searches = True
        return not self.out_of_searches
