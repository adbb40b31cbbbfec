"""Reading a reply's events, whichever process writes it, and whether or not it has finished."""

from collections.abc import AsyncGenerator
from contextlib import suppress

from django.db import DatabaseError

from conversations.engine import store
from conversations.engine.events import Event, closing_events
from conversations.engine.feeds import feeds
from conversations.models import Reply, Status
from conversations.serializers import reply_json
from core.threads import in_org

KEEP_ALIVE_SECONDS = 10
POLL_SECONDS = 1.5


async def follow(reply: Reply, *, after: int = 0) -> AsyncGenerator[list[Event]]:
    """Batches of the events after that id, up to `done`. A batch is empty when nothing has happened."""
    local = feeds.local.get(reply.id)
    # A feed's last event stays as it was after a check has ended, or a reviewer has decided.
    last = local.events[-1].data if local and local.events else {}
    is_outdated = last.get("status") == Status.HELD or last.get("check") not in (None, reply.check_status)
    if not reply.is_running and (local is None or is_outdated):
        yield closing_events(await in_org(reply.org_id, reply_json, reply), after=after)
        return
    feed, position = feeds.get(reply.id), 0
    while True:
        is_local = reply.id in feeds.local
        if position == len(feed.events):
            await feed.wait(KEEP_ALIVE_SECONDS if is_local else POLL_SECONDS)
        new = feed.events[position:]
        position += len(new)
        batch = [event for event in new if event.id > after or event.kind == "done"]
        if not new and not is_local:
            # The writing process may be slow, unreachable or dead. Ask it again, and check the database.
            feeds.get(reply.id)
            with suppress(DatabaseError):
                stored = await in_org(reply.org_id, store.current_reply_json, reply.id)
                if stored["status"] != Status.RUNNING:
                    batch = closing_events(stored, after=after)
        yield batch
        if batch:
            after = batch[-1].id
            if batch[-1].kind == "done":
                return
