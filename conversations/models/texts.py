"""A document's text, stored a page a row, so that a long one is written, shown and erased in small steps."""

from collections.abc import Sequence
from typing import Any

from django.db import models

from core.erasing import let_others_write
from documents.index import DocumentIndex, counted, unit_of
from orgs.models import OrgOwned

# Characters written in one transaction, which then takes about 20 ms.
BATCH = 500_000


class PagedText(OrgOwned):
    """A subclass needs a `TextPage` whose `document` refers to it as `pages`."""

    pages: Any

    # Without pages of its own, it is cut into parts.
    has_pages = models.BooleanField()
    page_count = models.PositiveIntegerField()
    # In characters.
    length = models.PositiveIntegerField()
    # What could not be read.
    unread = models.TextField(blank=True)

    class Meta:
        abstract = True

    @property
    def unit(self) -> str:
        return unit_of(self.has_pages)

    @property
    def extent(self) -> str:
        return counted(self.page_count, self.unit)

    def save_with(self, document: DocumentIndex) -> None:
        """Call it outside a transaction."""
        self.has_pages, self.unread = document.has_pages, document.unread
        self.page_count, self.length = len(document.pages), document.length
        self.save()
        batch, size = [], 0
        for number, text in enumerate(document.pages, 1):
            batch.append(self.pages.model(org_id=self.org_id, document=self, number=number, text=text))
            if (size := size + len(text)) >= BATCH:
                self.pages.bulk_create(batch)
                batch, size = [], 0
                let_others_write()
        self.pages.bulk_create(batch)

    def load(self) -> DocumentIndex | None:
        """None if it is being erased."""
        pages: Sequence[str] = list(self.pages.order_by("number").values_list("text", flat=True))
        is_whole = len(pages) == self.page_count
        return DocumentIndex(pages, has_pages=self.has_pages, unread=self.unread) if is_whole else None


class TextPage(OrgOwned):
    number = models.PositiveIntegerField()
    text = models.TextField(blank=True)

    class Meta:
        abstract = True
        constraints = [models.UniqueConstraint(fields=["document", "number"], name="%(class)s_number")]
