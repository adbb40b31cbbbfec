"""From a waiting document to its passages."""

import asyncio
from datetime import timedelta
from itertools import islice
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet, Sum
from django.utils import timezone

from agents.knowledge.passages import split, words
from agents.models import Agent, Document, Passage
from websearch.fetch import PAGES_OFF
from websearch.models import SearchSettings
from websearch.policy import org_rules
from websearch.reading.documents import Unreadable
from websearch.reading.pages import read_page
from websearch.sites import Rules

GIVEN_UP_AFTER = timedelta(minutes=5)
MAX_PASSAGES = 200_000


def unclaimed() -> QuerySet[Document]:
    is_free = Q(taken_at=None) | Q(taken_at__lt=timezone.now() - GIVEN_UP_AFTER)
    return Document.objects.filter(is_free, status=Document.Status.WAITING)


def index_next(agent_id: UUID | str) -> bool:
    """Indexes one of the agent's waiting documents. False when none is left."""
    document = unclaimed().filter(agent_id=agent_id).only("id").order_by("created_at").first()
    if document is None:
        return False
    document.taken_at = timezone.now()
    is_ours = unclaimed().filter(id=document.id).update(taken_at=document.taken_at)
    if is_ours and (claimed := _as_claimed(document).first()):
        _read_and_index(claimed)
    return True


def _as_claimed(document: Document) -> QuerySet[Document]:
    """Empty if the document has been edited or removed since it was claimed."""
    return Document.objects.filter(id=document.id, taken_at=document.taken_at)


def _read_and_index(document: Document) -> None:
    try:
        problem = _read_again(document) if document.url else ""
        # A page that fails keeps what an earlier reading gave.
        index(document, problem=problem)
    except Unreadable as error:
        _as_claimed(document).update(status=Document.Status.FAILED, problem=str(error)[:300], taken_at=None)


def _read_again(document: Document) -> str:
    """Returns why the page could not be read, if it could not."""
    try:
        page = asyncio.run(read_page(document.url, page_rules()))
    except Unreadable as error:
        return str(error)[:300]
    document.title, document.text = page.title or document.url[:300], page.text
    document.site = page.site
    return ""


def page_rules() -> Rules:
    if not SearchSettings.objects.get().read_pages:
        raise Unreadable(PAGES_OFF)
    return org_rules(with_own_sites=True)


def index(document: Document, *, problem: str = "") -> None:
    title_words, own = words(document.title), {"org_id": document.org_id, "agent_id": document.agent_id}
    passages = [
        Passage(document_id=document.id, text=text, words=" ".join(title_words + words(text)), **own)
        for text in split(document.text)
    ]
    others = Document.objects.filter(agent_id=document.agent_id).exclude(id=document.id)
    if len(passages) + (others.aggregate(all=Sum("passage_count"))["all"] or 0) > MAX_PASSAGES:
        raise Unreadable(f"An agent's knowledge can have {MAX_PASSAGES:,} passages. Remove something first.")
    with transaction.atomic():
        outcome = {
            "status": Document.Status.FAILED if problem else Document.Status.READY,
            "problem": problem,
            "taken_at": None,
            "passage_count": len(passages),
        }
        if _as_claimed(document).update(
            title=document.title, text=document.text, site=document.site, **outcome
        ):
            document.passages.all().delete()
            Passage.objects.bulk_create(passages, batch_size=500)


def copy_knowledge(agent: Agent, *, to: Agent) -> None:
    """The copies wait to be indexed."""
    fields = agent.documents.values("kind", "title", "text", "url", "site", "sitemap").iterator(chunk_size=10)
    while batch := [Document(org_id=to.org_id, agent=to, **each) for each in islice(fields, 10)]:
        Document.objects.bulk_create(batch)
