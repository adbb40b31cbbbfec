"""Splits waiting documents into passages and indexes them."""

import asyncio
from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import Max, Q, QuerySet, Sum
from django.utils import timezone

from agents.models import Agent, Document, Passage
from core.erasing import delete_in_batches, let_others_write
from documents.base import UnreadableDocument
from documents.passages import split_passages
from documents.words import STEMS_VERSION, index_terms
from websearch.fetch import PAGES_OFF
from websearch.models import SearchSettings
from websearch.policy import org_rules
from websearch.reading.pages import read_page
from websearch.sites import Rules

TAKEN_TIMEOUT = timedelta(minutes=5)
MAX_PASSAGES = 200_000
# Passages a transaction, which then takes about 30 ms.
BATCH = 100
COPIED_FIELDS = ("kind", "title", "text", "unread", "url", "site", "sitemap")


def waiting_documents() -> QuerySet[Document]:
    is_free = Q(taken_at=None) | Q(taken_at__lt=timezone.now() - TAKEN_TIMEOUT)
    return Document.objects.filter(is_free, status=Document.Status.WAITING)


def index_next(agent_id: UUID | str) -> bool:
    """Indexes one of the agent's waiting documents. False when none is left."""
    document = waiting_documents().filter(agent_id=agent_id).only("id").order_by("created_at").first()
    if document is None:
        return False
    document.taken_at = timezone.now()
    is_ours = waiting_documents().filter(id=document.id).update(taken_at=document.taken_at)
    if is_ours and (taken := _if_still_taken(document).first()):
        _read_and_index(taken)
    return True


def _if_still_taken(document: Document) -> QuerySet[Document]:
    """The document's row, or nothing if it has been edited or removed since it was taken."""
    return Document.objects.filter(id=document.id, taken_at=document.taken_at)


def _read_and_index(document: Document) -> None:
    try:
        problem = _fetch_page(document) if document.url else ""
        # If the fetch failed, the text of the previous fetch stays indexed.
        index(document, problem=problem)
    except UnreadableDocument as error:
        _if_still_taken(document).update(
            status=Document.Status.FAILED, problem=str(error)[:300], taken_at=None
        )


def _fetch_page(document: Document) -> str:
    """Updates the document from its URL. Returns the error message, or "" on success."""
    try:
        page = asyncio.run(read_page(document.url, page_rules(), owner=document.org_id))
    except UnreadableDocument as error:
        return str(error)[:300]
    read = page.document
    if read.text != document.text:
        document.changed_at = timezone.now()
    document.title, document.text, document.unread, document.site = (
        read.title,
        read.text,
        read.unread,
        page.site,
    )
    content = {name: getattr(document, name) for name in ("title", "text", "unread", "site", "changed_at")}
    _if_still_taken(document).update(**content)
    return ""


def page_rules() -> Rules:
    if not SearchSettings.objects.get().read_pages:
        raise UnreadableDocument(PAGES_OFF)
    return org_rules(with_own_sites=True)


def index(document: Document, *, problem: str = "") -> None:
    texts = list(split_passages(document.text))
    others = Document.objects.filter(agent_id=document.agent_id).exclude(id=document.id)
    if len(texts) + (others.aggregate(all=Sum("passage_count"))["all"] or 0) > MAX_PASSAGES:
        raise UnreadableDocument(
            f"An agent's knowledge can have {MAX_PASSAGES:,} passages. Remove something first."
        )

    # The old passages go last, so that the document can be found meanwhile.
    last_old = document.passages.aggregate(id=Max("id"))["id"] or 0
    if all(_add_passages(document, texts[at : at + BATCH]) for at in range(0, len(texts), BATCH)):
        delete_in_batches(document.passages.filter(id__lte=last_old))
        _if_still_taken(document).update(
            status=Document.Status.FAILED if problem else Document.Status.READY,
            problem=problem,
            taken_at=None,
            passage_count=len(texts),
            stems_version=STEMS_VERSION,
        )


def _add_passages(document: Document, texts: list[str]) -> bool:
    """False if the document has been edited or removed."""
    parent_ids = {"org_id": document.org_id, "agent_id": document.agent_id, "document_id": document.id}
    passages = [
        Passage(text=text, words=stems_to_store(document.title, text), **parent_ids) for text in texts
    ]
    let_others_write()
    with transaction.atomic():
        if not _if_still_taken(document).select_for_update().values_list("id"):
            return False
        Passage.objects.bulk_create(passages)
    return True


def stems_to_store(title: str, passage: str) -> str:
    return " ".join(index_terms(f"{title}\n{passage}"))


def outdated_documents() -> QuerySet[Document]:
    """Documents whose passages were stemmed by an earlier release."""
    return Document.objects.filter(stems_version__lt=STEMS_VERSION)


def restem_next(agent_id: UUID | str) -> bool:
    """Re-stems one outdated document, without fetching its page again. False when none is left."""
    document = outdated_documents().filter(agent_id=agent_id).only("title").first()
    if document is None:
        return False
    last_id = 0
    # One short transaction per batch, so that other writers are not blocked.
    while batch := list(document.passages.filter(id__gt=last_id).order_by("id").only("text")[:BATCH]):
        for passage in batch:
            passage.words = stems_to_store(document.title, passage.text)
        let_others_write()
        Passage.objects.bulk_update(batch, ["words"])
        last_id = batch[-1].id
    Document.objects.filter(id=document.id).update(stems_version=STEMS_VERSION)
    return True


def copy_knowledge(agent: Agent, *, to: Agent) -> None:
    """Does not index the copies: call `start_indexing` afterwards."""
    for document_id in list(agent.documents.values_list("id", flat=True)):
        for fields in Document.objects.filter(id=document_id).values(*COPIED_FIELDS):
            Document.objects.create(org_id=to.org_id, agent=to, **fields)
        let_others_write()
