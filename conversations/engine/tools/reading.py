"""What the tools that read documents share: `find` and `pages`, and telling the reader what was read."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from uuid import UUID

from conversations.engine.context import ToolError
from conversations.engine.draft import Step
from conversations.engine.offers import Offer
from conversations.engine.tools.base import Arguments, text
from core.text import one_line
from core.threads import compute
from documents.index import DocumentIndex
from documents.selection import Selection, select

MAX_FIND = 500
NO_ROOM = "The model had no room for everything, so the least relevant passages were left out."
FIND_AND_PAGES = {
    "find": text(
        "Keywords, to get the best passages from anywhere in a long document. Use the words that the "
        "document itself would have there, such as a table's title and a row's label. One topic a call: "
        "make several calls at once."
    ),
    "pages": text(
        'Whole pages or parts, as "41" or "41-43". Go by the marks such as [p. 41], not by printed numbers.'
    ),
}

_PAGE_RANGE = re.compile(r"([0-9]{1,9})(?: ?(?:[-–—]|\.\.|to) ?([0-9]{1,9}))?")


@dataclass(frozen=True, slots=True)
class Wanted:
    """Which passages the model asked for. Like a query, it is never stored."""

    find: str = ""
    ranges: tuple[range, ...] = ()

    @classmethod
    def of(cls, arguments: Arguments) -> "Wanted":
        pages = str(arguments.values.get("pages") or "")[:200].strip()
        ends = [sorted((int(first), int(last or first))) for first, last in _PAGE_RANGE.findall(pages)]
        if pages and not ends and pages.lower() != "all":
            raise ToolError("invalid_arguments", '`pages` is text such as "41" or "41-43".')
        find = one_line(" ".join(arguments.texts("find"))[:MAX_FIND])
        return cls(find, tuple(range(max(first, 1), last + 1) for first, last in ends))

    def __bool__(self) -> bool:
        return bool(self.find or self.ranges)

    async def select(
        self, org_id: UUID, document: DocumentIndex, *, question: str = "", fragment: str = ""
    ) -> Selection:
        total = len(document.pages)
        pages = [page for each in self.ranges for page in range(each.start, min(each.stop, total + 1))]
        if self.ranges and not pages:
            raise ToolError("no_such_page", f"The document has only {document.count(total)}.")

        def choose() -> Selection:
            numbers = list(dict.fromkeys(pages))
            return select(document, find=self.find, pages=numbers, question=question, fragment=fragment)

        return await compute(org_id, document.length // 4, choose)


def report_when_given(
    step: Step, offers: Sequence[Offer], describe: Callable[[], Sequence[str]] | None = None
) -> None:
    """What fits is decided after a step has ended. `describe` then gives its label and its remarks."""
    label, remark = step.data["label"], step.data.get("remark", "")

    def revise() -> None:
        new_label, *remarks = describe() if describe else [label]
        remarks += [remark, NO_ROOM if any(offer.was_shortened for offer in offers) else ""]
        changes = {"remark": " ".join(filter(None, remarks))} if any(remarks) else {}
        step.revise(label=new_label, **changes)

    for offer in offers:
        offer.on_given = revise
