"""Renews the leases of this process's replies, on a thread of its own that no other work can hold up."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from uuid import UUID

from django.db import close_old_connections, connection
from django_scopes import scope

from conversations.engine import store
from core.logs import describe_error

log = logging.getLogger(__name__)

RENEW_SECONDS = 3.0


@contextmanager
def renewing(running: Callable[[], list[UUID]], stop: Callable[[UUID], None]) -> Iterator[None]:
    """`stop` is called for a reply that has been stopped, failed or deleted by another process."""
    ended = threading.Event()

    def renew() -> None:
        while not ended.wait(RENEW_SECONDS):
            try:
                with scope(org=None):
                    for reply_id in store.renew_leases(ids) if (ids := running()) else ():
                        stop(reply_id)
            except Exception as error:
                log.error("Leases could not be renewed: %s", describe_error(error))
            finally:
                close_old_connections()
        connection.close()

    threading.Thread(target=renew, name="leases", daemon=True).start()
    try:
        yield
    finally:
        ended.set()
