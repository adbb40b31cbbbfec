"""What a tool has to give from one source. The transcript decides how much of it the model gets."""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import cached_property

from django.template.defaultfilters import pluralize

from agents.llm.base import Json
from conversations.engine.sources import Source
from core.text import number_ranges
from documents.index import DocumentIndex
from documents.passages import DocumentPassage
from documents.selection import Selection, whole
from documents.tables import is_row

NO_ROOM = "The least relevant passages did not fit in your context."
# A document that the model chose to read gets this many times the room of a search result.
DOCUMENT_SHARE = 3


class Offer:
    """A `limit` is in characters. None is no limit."""

    size: int

    def __init__(self, source: Source) -> None:
        self.source = source
        self.was_shortened = False
        # Tells the reader, once it is known what the model got.
        self.on_given: Callable[[], None] = lambda: None

    def as_json(self, limit: int | None) -> Json:
        raise NotImplementedError

    def give(self, limit: int | None) -> None:
        """Records that the model is given `as_json(limit)`."""
        raise NotImplementedError


class PassagesOffer(Offer):
    """Separate passages, such as a search result's."""

    def __init__(self, source: Source, passages: Sequence[str], words: str) -> None:
        super().__init__(source)
        self.passages, self.words, self.size = list(passages), words, sum(map(len, passages))

    @cached_property
    def _ranked(self) -> Selection:
        return whole(DocumentIndex(self.passages, has_pages=False), self.words)

    def _within(self, limit: int | None) -> list[str]:
        if limit is None or self.size <= limit:
            return self.passages
        return [each.with_table_heading for each in self._ranked.within(limit).in_reading_order()]

    def as_json(self, limit: int | None) -> Json:
        passages = self._within(limit)
        return (
            self.source.for_model
            | {"passages": passages}
            | ({} if passages is self.passages else {"left_out": NO_ROOM})
        )

    def give(self, limit: int | None) -> None:
        passages = self._within(limit)
        for text in passages:
            self.source.add_passage(text)
        self.was_shortened = passages is not self.passages
        self.on_given()


class DocumentOffer(Offer):
    """Passages of one document, each labelled with its place."""

    how_to_read_on = "Use `find` or `pages` for more."

    def __init__(self, source: Source, selection: Selection, kept_at: datetime | None = None) -> None:
        super().__init__(source)
        self.kept_at = kept_at
        self.selection = self.given = selection
        self.document, self.size = selection.document, selection.size

    def _within(self, limit: int | None) -> Selection:
        return self.selection if limit is None else self.selection.within(limit * DOCUMENT_SHARE)

    def as_json(self, limit: int | None) -> Json:
        chosen = self._within(limit)
        is_plain = chosen.is_whole and not self.document.has_pages
        passages = [self.document.text] if is_plain else map(self._labelled, chosen.in_reading_order())
        notes = {
            "length": self.document.count(len(self.document.pages)),
            "outline": list(chosen.outline),
            "left_out": self._left_out(chosen),
            "as_read_on": self.kept_at and f"{self.kept_at:%Y-%m-%d}",
            "unreadable": self.document.unread,
        }
        return (
            self.source.for_model
            | {name: note for name, note in notes.items() if note}
            | {"passages": list(passages)}
        )

    def give(self, limit: int | None) -> None:
        self.given = self._within(limit)
        for passage in self.given.in_reading_order():
            self.source.add_document_passage(passage)
        self.was_shortened = self.given is not self.selection
        self.on_given()

    @property
    def extent(self) -> str:
        """What was read, for the reader: "pages 41 and 58 of 160". "" for all of one page."""
        total, pages = len(self.document.pages), {passage.page for passage in self.given.passages}
        if self.given.is_whole:
            return f"all {self.document.count(total)}" if self.document.has_pages and total > 1 else ""
        if not pages:
            return f"none of {self.document.count(total)}"
        if len(pages) == total:
            return f"passages from {self.document.count(total)}"
        return f"{self.document.unit}{pluralize(pages)} {number_ranges(pages)} of {total:,}"

    def _labelled(self, passage: DocumentPassage) -> str:
        if self.document.has_pages:
            place = f"p. {passage.page}"
        else:
            heading = "" if passage.text.startswith("#") else passage.heading
            place = f"part {passage.page}" + (f": {heading}" if heading else "")
        gap = "\n[rows left out]\n" if passage.table_heading and not is_row(passage.table_heading) else "\n"
        return f"[{place}] " + gap.join(filter(None, (passage.table_heading, passage.text)))

    def _left_out(self, chosen: Selection) -> str:
        notes = []
        if chosen.found_nothing:
            notes.append("Nothing matches `find`. Try other words, in the document's language.")
        if chosen is not self.selection:
            notes.append(NO_ROOM)
        if postponed := chosen.postponed:
            pages = f"{self.document.unit}{pluralize(postponed)} {number_ranges(postponed)}"
            notes.append(f"One call could not also hold {pages}.")
        elif chosen.are_whole_pages and chosen is self.selection:
            notes.append("" if chosen.is_whole else f"Only the other {self.document.unit}s.")
        elif not chosen.is_whole:
            notes.append(f"The rest of the document. {self.how_to_read_on}")
        return " ".join(notes)
