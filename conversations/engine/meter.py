"""Counts a reply's model calls against its organization's budget, soon after each has ended."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from uuid import UUID

from django.db import transaction

from agents.llm.calls import ModelCall
from billing.tokens import Budget


@dataclass(slots=True)
class Meter:
    # Set before the first call.
    budget: Budget | None = None
    agent_id: UUID | None = None
    org_is_deleted: bool = False
    # The event loop adds to it while a database thread takes from it.
    uncounted: deque[ModelCall] = field(default_factory=deque)

    @contextmanager
    def counting(self) -> Iterator[None]:
        """A transaction that also counts the calls so far. If it fails, they are counted by the next."""
        calls = []
        with suppress(IndexError):
            while True:
                calls.append(self.uncounted.popleft())
        spends = [call.spend() for call in calls if call.has_tokens]
        try:
            with transaction.atomic():
                yield
                if self.budget and self.org_is_deleted:
                    self.budget.count_for_founder(spends)
                elif self.budget and spends:
                    self.budget.count(self.agent_id, spends)
        except BaseException:
            self.uncounted.extend(calls)
            raise
