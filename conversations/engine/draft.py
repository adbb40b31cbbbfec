"""A reply while it is being written. Whatever is added to it is also published to its readers."""

import logging
import re
import time
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from agents.llm.base import TokenUsage
from agents.llm.calls import ModelCall
from agents.own_model.choice import OrgModels
from conversations.claims.check import Claim
from conversations.engine.blocks import Blocks
from conversations.engine.citations import CitationFilter
from conversations.engine.events import Feed
from conversations.engine.evidence import claims_of, further_quotations, to_stored
from conversations.engine.gate import Exposure, Gate
from conversations.engine.meter import Meter
from conversations.engine.sources import Source, Sources
from conversations.models import Check
from core.logs import describe_error
from core.text import storable
from documents import citing
from documents.markdown import render
from websearch.notices import Notice

log = logging.getLogger(__name__)

_LEADING_SPACE = re.compile(r"\A(?:\s*\n)?(?: {1,3}(?! ))?")


class Step:
    """One entry in a reply's activity, such as a tool call. It never contains a search query."""

    def __init__(self, draft: "Draft", tool: str, label: str) -> None:
        self.draft, self.started = draft, time.monotonic()
        self.data: dict[str, Any] = {
            "id": len(draft.steps),
            "tool": tool,
            "status": "running",
            "label": label,
        }
        self.numbers: list[int] = []
        self._sites: list[str] = []
        if label:
            draft.feed.publish("step", dict(self.data))

    def __enter__(self) -> "Step":
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, Exception):
            self.end("failed", f"{self.data['label']} failed")

    def add_source(self, source: Source) -> Source:
        """Numbers a source that this step shows the model. One that was shown before is returned instead."""
        self.numbers.append(self.draft.sources.show(source))
        return self.draft.sources.shown[self.numbers[-1] - 1]

    def end(self, status: str, label: str, *, sites: list[str] | None = None, **details: Any) -> None:
        seconds = round(time.monotonic() - self.started, 2)
        self._sites = sites or []
        self.revise(status=status, label=label, seconds=seconds, **details)

    def revise(self, **changes: Any) -> None:
        if (revised := self.data | changes) != self.data:
            self.data = revised
            # `sites` is streamed but not stored, because it includes results that may never be cited.
            self.draft.feed.publish("step", revised | {"sites": self._sites})


class Draft:
    def __init__(self, feed: Feed, gate: Gate, sources: Sources | None = None) -> None:
        self.feed = feed
        self.gate = gate
        self.sources = sources or Sources()
        # A draft that failed verification, in place of this one's text.
        self.held: Draft | None = None
        # What verification found in this one.
        self.problems: list[str] = []
        self.claims: list[Claim] = []
        self.check_status = Check.OFF
        self.needs_second_reader = True
        # A table's cells come with their own quotations, so it replaces this.
        self.find_claims: Callable[[str, list[Source]], list[Claim]] = claims_of
        self.text = ""
        self.notices: list[Notice] = []
        self.steps: list[Step] = []
        self.model = ""
        self.usage = TokenUsage()
        self.meter = Meter()
        # As they were when the reply began: its second reading goes where the reply went.
        self.models: OrgModels | None = None
        self._progress = ""
        self._filter = CitationFilter(self.sources)
        self._blocks = Blocks()
        # The whitespace received at the start of a part. None once the part has text.
        self._leading_space: str | None = ""

    def cost_of_writing(self, text: str) -> int:
        """In characters: the text may finish the open block, which is then rendered."""
        return len(text) + len(self._blocks.open) + len(self._filter.buffer)

    def cost_of_finishing(self, text: str = "") -> int:
        """In characters. Indexing a source for the claim check costs less than parsing as much Markdown."""
        sources = self.sources.shown if text else self.sources.cited
        passages = sum(len(passage) for source in sources for passage in source.passages)
        return self.cost_of_writing(text) + len((self.held or self).text) + passages // 4

    def write(self, text: str) -> None:
        text = storable(text)
        if self._leading_space is not None:
            self._leading_space += text
            if not self._leading_space.strip():
                return
            text, self._leading_space = _LEADING_SPACE.sub("", self._leading_space), None
            if self.text:
                text = f"\n\n{text}"
        self._show(text, last=False)

    def end_part(self) -> None:
        """Flushes the buffered text. Whatever is written next starts a new paragraph."""
        self._show("", last=True)
        self._leading_space = ""

    def _show(self, raw: str, *, last: bool) -> None:
        announced = len(self.sources.cited)
        text = self._filter.feed(raw, block=self._blocks.outline, last=last)
        if not text:
            return
        if len(self.sources.cited) > announced:
            for source in self.sources.to_stored()[announced:]:
                self.feed.publish("source", citing.for_readers(source))
        self.text += text
        self.feed.publish("delta", {"text": text})
        if finished := self._blocks.add(text):
            self.feed.publish("block", {"html": self._render(finished), "open": self._blocks.open})

    def _render(self, text: str) -> str:
        return render(text, self.sources.to_stored(), self.sources.addresses)

    def notice(self, notice: Notice) -> None:
        if notice not in self.notices:
            self.notices.append(notice)
            self.feed.publish("notice", asdict(notice))

    def show_progress(self, label: str) -> None:
        if label != self._progress:
            self._progress = label
            self.feed.publish("progress", {"label": label})

    def add_call(self, call: ModelCall) -> None:
        self.model = self.model or call.endpoint.model  # Keep the first: later calls may be a helper's.
        self.usage += call.usage
        self.meter.uncounted.append(call)

    def step(self, tool: str, label: str) -> Step:
        self.steps.append(Step(self, tool, label))
        return self.steps[-1]

    def progress(self) -> dict[str, Any]:
        return {
            "text": self.text,
            "sources": self.sources.to_stored(),
            "notices": [asdict(notice) for notice in self.notices],
            "activity": [dict(step.data) for step in self.steps],
            "model": self.model,
            "usage": asdict(self.usage),
            "from_web": self.gate.from_web,
            "exposed": self.gate.exposure == Exposure.EXPOSED,
        }

    def finish(self) -> dict[str, Any]:
        self.end_part()
        for step in self.steps:
            if step.data["status"] == "running":
                step.end("stopped", f"{step.data['label']}: stopped")
            step.data["cited"] = self.sources.cited_among(step.numbers)[:5]
        self.claims = self.claims or self._claims()
        fields = self.progress() | self.checked() | {"check_status": self.check_status}
        if held := self.held:
            more = {"text": held.text, "check_status": held.check_status, "problems": held.problems}
            fields["held"] = held.checked() | more
        return fields

    def checked(self) -> dict[str, Any]:
        """The fields that change with the claims' verdicts."""
        claims, sources = to_stored(self.claims, self.sources.cited), self.sources.to_stored()
        for number, quotation in further_quotations(self.claims, self.sources.cited).items():
            sources[number - 1]["quotation"] = quotation
        html = render(self.text, sources, self.sources.addresses, claims)
        return {"claims": claims, "sources": sources, "html": html}

    def _claims(self) -> list[Claim]:
        try:
            return self.find_claims(self.text, self.sources.cited)
        except Exception as error:
            log.error("A reply's claims could not be checked: %s", describe_error(error))
            self.step("check_claims", "").end("failed", "Could not check the claims against their sources")
            self.check_status = Check.FAILED
            return []

    def unpublished(self, text: str) -> "Draft":
        """The text as a finished draft of its own, which no reader sees."""
        draft = Draft(Feed(), self.gate, self.sources.without_citations())
        draft.find_claims = self.find_claims
        draft.write(text)
        draft.end_part()
        draft.claims = draft._claims()
        return draft
