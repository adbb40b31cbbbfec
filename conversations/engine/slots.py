"""How many replies this process writes at once, and how organizations share that number."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from django.conf import settings

from core.errors import Busy

# An organization may hold this share of the slots that others leave free, so that another can still start.
LARGEST_SHARE = 0.75

_lock = threading.Lock()
_held: Counter[UUID] = Counter()


@contextmanager
def reserve(org_id: UUID, count: int) -> Iterator[None]:
    """Reserves slots or raises Busy. The runner releases them, unless the block raises an error first."""
    if not count:
        yield
        return
    with _lock:
        own = _held[org_id]
        left_by_others = settings.MAX_RUNNING_REPLIES - (_held.total() - own)
        if own + count > (left_by_others * LARGEST_SHARE if own else left_by_others):
            raise Busy
        _held[org_id] += count
    try:
        yield
    except BaseException:
        release(org_id, count)
        raise


def release(org_id: UUID, count: int = 1) -> None:
    with _lock:
        _held[org_id] -= count
        if _held[org_id] <= 0:
            del _held[org_id]
