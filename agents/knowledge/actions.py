from collections.abc import Sequence

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from agents.access import require_editable
from agents.knowledge import indexing
from agents.knowledge.tasks import start_erasing, start_indexing
from agents.models import Agent, Document
from core.addresses import MAX_URL, parse_address, with_scheme
from core.erasing import delete_in_batches, erase
from core.text import one_line, storable
from core.threads import in_org
from documents.base import UnreadableDocument
from documents.reader import read_in_subprocess
from orgs.actions import lock_organization
from orgs.audit import record
from orgs.models import Member
from websearch.reading.sitemaps import sitemap_addresses

MAX_DOCUMENTS = 5000
MAX_PAGES = 500
# A text of up to this many characters is indexed in the request, so that the next question finds it.
MAX_INLINE_INDEX_CHARS = 100_000


@transaction.atomic
def add_text(
    *, actor: Member, agent: Agent, title: str, text: str, kind: str = Document.Kind.TEXT, unread: str = ""
) -> Document:
    """A Q&A pair has its question as the title."""
    require_editable(actor, agent)
    _check_document_limit(actor, agent, 1)
    document = Document(org_id=agent.org_id, agent=agent, kind=kind, unread=unread)
    record(actor, "knowledge.added", f"{one_line(title)} ({agent})")
    return _store(document, title, text)


@transaction.atomic
def change_text(*, actor: Member, document: Document, title: str, text: str) -> Document:
    require_editable(actor, document.agent)
    record(actor, "knowledge.changed", f"{document} ({document.agent})")
    if _cleaned(text) != document.text:
        document.changed_at = timezone.now()
        start_erasing(actor.org_id)
    return _store(document, title, text)


def _cleaned(text: str) -> str:
    return storable(text.replace("\r\n", "\n")).strip()


def _store(document: Document, title: str, text: str) -> Document:
    document.title, document.text = one_line(title)[:300], _cleaned(text)
    if not (document.title and document.text):
        raise ValidationError("Knowledge needs a title and some text.")
    # Clearing taken_at stops a task that is still indexing the old text from saving its result.
    document.status, document.taken_at = Document.Status.WAITING, None
    document.save()
    if len(document.text) > MAX_INLINE_INDEX_CHARS:
        start_indexing(document.agent)
        return document
    try:
        indexing.index(document)
    except UnreadableDocument as error:
        raise ValidationError(str(error)) from None
    document.refresh_from_db()
    return document


async def add_file(*, actor: Member, agent: Agent, name: str, data: bytes, title: str = "") -> Document:
    """Stores only the extracted text. Raises ValidationError with the reason if there is none."""
    require_editable(actor, agent)
    try:
        read = await read_in_subprocess(data, name=name, owner=actor.org_id)
    except UnreadableDocument as error:
        raise ValidationError({"file": str(error)}) from None
    fields = {"title": title or read.title or name, "text": read.text, "kind": Document.Kind.FILE}
    return await in_org(actor.org_id, add_text, actor=actor, agent=agent, unread=read.unread, **fields)


@transaction.atomic
def add_pages(*, actor: Member, agent: Agent, urls: Sequence[str], sitemap: str = "") -> int:
    """Returns how many are new. With `sitemap`, the pages that it no longer lists are removed."""
    require_editable(actor, agent)
    lock_organization(actor)
    wanted = dict.fromkeys(map(_clean_url, urls))
    pages = agent.documents.filter(kind=Document.Kind.PAGE)
    removed = set(Agent.objects.get(id=agent.id).removed_pages)
    if sitemap:
        wanted = {url: None for url in wanted if url not in removed}
        delete_in_batches(pages.filter(sitemap=sitemap).exclude(url__in=wanted))
    elif removed.intersection(wanted):
        Agent.objects.filter(id=agent.id).update(removed_pages=sorted(removed.difference(wanted)))
    present = set(pages.values_list("url", flat=True))
    new = [url for url in wanted if url not in present]
    if (total := len(present) + len(new)) > MAX_PAGES:
        raise ValidationError(
            f"That makes {total:,} pages, {total - MAX_PAGES:,} over the limit of {MAX_PAGES}."
        )
    _check_document_limit(actor, agent, len(new))
    shared = {"org_id": agent.org_id, "agent": agent, "kind": Document.Kind.PAGE, "sitemap": sitemap}
    Document.objects.bulk_create(Document(url=url, title=url[:300], **shared) for url in new)
    if new:
        record(actor, "knowledge.pages_added", agent, after={"pages": len(new)})
    start_indexing(agent)
    return len(new)


async def add_sitemap(*, actor: Member, agent: Agent, url: str) -> int:
    require_editable(actor, agent)
    url = _clean_url(url)
    try:
        urls = await sitemap_addresses(url, await in_org(actor.org_id, indexing.page_rules), limit=MAX_PAGES)
    except UnreadableDocument as error:
        raise ValidationError(f"{url}: {error}") from None
    return await in_org(actor.org_id, add_pages, actor=actor, agent=agent, urls=urls, sitemap=url)


async def refresh_pages(*, actor: Member, agent: Agent) -> None:
    """Fetches every page and every sitemap again."""
    require_editable(actor, agent)

    def queue_pages() -> set[str]:
        pages = agent.documents.filter(kind=Document.Kind.PAGE)
        pages.update(status=Document.Status.WAITING)
        start_indexing(agent)
        return set(pages.values_list("sitemap", flat=True)) - {""}

    problems = []
    for sitemap in await in_org(actor.org_id, queue_pages):
        try:
            await add_sitemap(actor=actor, agent=agent, url=sitemap)
        except ValidationError as error:
            problems += error.messages
    if problems:
        raise ValidationError(problems)


def remove_document(*, actor: Member, document: Document) -> None:
    require_editable(actor, document.agent)
    with transaction.atomic():
        record(actor, "knowledge.removed", f"{document} ({document.agent})")
        if document.url:
            lock_organization(actor)
            agent = Agent.objects.get(id=document.agent_id)
            agent.removed_pages = [*agent.removed_pages[-MAX_DOCUMENTS:], document.url]
            agent.save(update_fields=["removed_pages"])
    erase(Document.objects.filter(id=document.id))
    start_erasing(actor.org_id)


def _clean_url(typed: str) -> str:
    address = parse_address(with_scheme(typed))
    if address is None or len(address.url) > MAX_URL or ("." not in address.host and "://" not in typed):
        raise ValidationError(f"Not a web address: {typed[:100]}")
    return address.url.partition("#")[0]


def _check_document_limit(actor: Member, agent: Agent, more: int) -> None:
    lock_organization(actor)
    if agent.documents.count() + more > MAX_DOCUMENTS:
        raise ValidationError(f"An agent's knowledge can have {MAX_DOCUMENTS:,} entries. Remove some first.")
