"""Keeps the pages that a reply cites, and reads them back. Each function is synchronous."""

from hashlib import sha256

from django.conf import settings

from conversations.engine.sources import Source
from conversations.models import Reply, Snapshot
from websearch.fetch import FetchedPage
from websearch.models import SearchSettings


def are_kept(reply: Reply) -> bool:
    options = SearchSettings.objects.get()
    return settings.KEEP_QUOTATIONS and options.keep_pages and not reply.message.conversation.temporary


def keep(reply: Reply, page: FetchedPage) -> dict[str, str]:
    """Returns what a source stores about it."""
    digest = sha256(page.document.text.encode()).hexdigest()
    snapshot = Snapshot(
        org_id=reply.org_id,
        reply_id=reply.id,
        url=page.url,
        title=page.title,
        hosts=list(page.hosts),
        read_at=page.read_at,
        sha256=digest,
    )
    snapshot.save_with(page.document)
    return {"id": str(snapshot.id), "read_at": page.read_at.isoformat(), "sha256": digest}


def keep_cited(reply: Reply, cited: list[Source]) -> None:
    """A page that was downloaded again gets a new snapshot. The earlier reply keeps its own."""
    kept: dict[object, dict[str, str]] = {}
    is_wanted = are_kept(reply)
    for source in cited:
        if source.page:
            if is_wanted and source.page.document not in kept:
                kept[source.page.document] = keep(reply, source.page)
            source.snapshot = kept.get(source.page.document)


def load(snapshot_id: str) -> FetchedPage | None:
    snapshot = Snapshot.objects.filter(id=snapshot_id).first()
    if not (snapshot and (document := snapshot.load())):
        return None
    hosts = tuple(snapshot.hosts)
    return FetchedPage(
        snapshot.url, hosts[-1], snapshot.title, document, hosts, snapshot.read_at, is_kept=True
    )
