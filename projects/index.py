"""Keeps on each file the terms that it can be found by."""

import re
from collections import Counter
from uuid import UUID

from django.db.models import QuerySet

from documents.words import STEMS_VERSION, index_terms
from projects.models import File, FileVersion

# In a converted document, the line that starts a page.
PAGE_LINE = re.compile(r"^\[p\. (\d+)\](?=\r?$)", re.M)


def index_version(file_id: UUID, number: int, content: str) -> None:
    """Call it outside a transaction. It stores nothing if the file has changed meanwhile."""
    counts = Counter(index_terms(PAGE_LINE.sub("", content)))
    terms = "".join(f" {term}:{min(count, 99):02}" for term, count in counts.items())
    File.objects.filter(id=file_id, version=number).update(terms=terms, stems_version=STEMS_VERSION)


def count_in(terms: str, term: str) -> int:
    """How often a file has the term, up to 99. `terms` is as stored: " tea:03 leaf:01"."""
    start = terms.find(f" {term}:")
    return 0 if start < 0 else int(terms[start + len(term) + 2 : start + len(term) + 4])


def outdated(files: QuerySet[File]) -> QuerySet[File]:
    """Those stored or stemmed by an earlier release, or whose indexing was interrupted."""
    return files.filter(deleted=False, stems_version__lt=STEMS_VERSION)


def catch_up(files: QuerySet[File], *, limit: int | None = None) -> None:
    for file_id, number in list(outdated(files).values_list("id", "version")[:limit]):
        version = FileVersion.objects.filter(file_id=file_id, number=number)
        index_version(file_id, number, version.values_list("content", flat=True).first() or "")
