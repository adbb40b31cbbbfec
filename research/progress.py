"""A study as it stands: its steps, its result and, for a table, its cells."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import Prefetch, prefetch_related_objects

from agents.own_model.choice import OrgModels
from conversations.models import Reply, Status
from conversations.summary import ShownClaim
from documents import citing
from documents.citing import StoredSource
from research.models import Step, Study, reported

NOT_FOUND = "Not found"


@dataclass(frozen=True, slots=True)
class Cell:
    row: str
    column: str
    value: str
    # Why it is doubtful, where it has no claim to say so.
    problem: str = ""
    claim: ShownClaim | None = None
    source: StoredSource | None = None

    @property
    def support(self) -> str:
        if not self.value:
            return "not_found"
        return self.claim.stored["support"] if self.claim else "doubtful"

    @property
    def verdict(self) -> str | None:
        """The second reader's."""
        return self.claim.stored["verdict"] if self.claim else None

    @property
    def reason(self) -> str:
        return self.claim.stored["reason"] if self.claim else self.problem

    @property
    def quote(self) -> str:
        return self.claim.stored["passage"] if self.claim else ""

    @property
    def page(self) -> int | None:
        return self.claim.stored["page"] if self.claim else None

    @property
    def origin(self) -> str:
        return citing.origin(self.source) if self.source else ""

    @property
    def link(self) -> str:
        """To its passage, where that can be linked to."""
        return (
            self.claim.stored["link"] or citing.link(self.source, self.page)
            if self.claim and self.source
            else ""
        )

    @property
    def url(self) -> str:
        return self.source["url"] if self.source else ""


@dataclass(frozen=True)
class Row:
    step: Step

    @cached_property
    def cells(self) -> list[Cell]:
        """Empty until the row is filled. Its cited cells are its reply's claims, in order."""
        study, reply = self.step.study, self.step.answer
        if not (study and reply):
            return []
        claims = (ShownClaim(index, claim) for index, claim in enumerate(reply.claims))
        cells = []
        for column, filled in zip(study.columns, reported(reply, "fill_row")["cells"], strict=True):
            claim = next(claims, None) if filled["is_cited"] else None
            source = reply.sources[claim.stored["sources"][0] - 1] if claim else None
            cells.append(Cell(self.step.label, column, filled["value"], filled["problem"], claim, source))
        return cells

    @property
    def warning(self) -> str:
        return reported(self.step.answer, "fill_row").get("remark", "")


@dataclass(frozen=True)
class Progress:
    study: Study

    @cached_property
    def steps(self) -> list[Step]:
        prefetch_related_objects([self.study], with_steps())
        return list(self.study.steps.all())

    @property
    def items(self) -> list[Step]:
        if not self.study.started_at:
            return [Step(study=self.study, number=n) for n in range(1, len(self.study.items) + 1)]
        return [step for step in self.steps if step.role == Step.Role.ITEM]

    @cached_property
    def rows(self) -> list[Row]:
        return [Row(step) for step in self.items]

    @property
    def cells(self) -> list[Cell]:
        return [cell for row in self.rows for cell in row.cells] if self.study.is_table else []

    @property
    def finished(self) -> int:
        return sum(step.status == Step.Status.DONE for step in self.items)

    @property
    def unfinished(self) -> list[Step]:
        return [step for step in self.items if step.status != Step.Status.DONE]

    @property
    def counts(self) -> Counter[str]:
        return Counter(cell.support for cell in self.cells)

    @property
    def is_quoted(self) -> bool:
        """Whether it is filled in without a model."""
        return any(not step.answer.model for step in self.items if step.answer) or not (
            self.has_findings or OrgModels.current().is_set
        )

    @property
    def has_findings(self) -> bool:
        return any(step.answer for step in self.items)

    @property
    def writer(self) -> Step | None:
        return next((step for step in self.steps if step.role == Step.Role.RESULT), None)

    @property
    def result(self) -> Reply | None:
        if not (writer := self.writer):
            return None
        is_coming = writer.reply and writer.reply.status in (Status.RUNNING, Status.DONE, Status.HELD)
        return writer.reply if is_coming else writer.answer

    @property
    def usage(self) -> dict[str, Any]:
        return {name: sum(getattr(step, name) for step in self.steps) for name in ("searches", "tokens")}


def with_steps() -> Any:
    """For `prefetch_related`. It leaves out the replies' long fields."""
    unused = [f"{reply}__{field}" for reply in ("reply", "answer") for field in ("text", "html", "held")]
    steps = Step.objects.select_related("reply", "answer").defer(*unused, "reply__claims", "reply__sources")
    return Prefetch("steps", steps)
