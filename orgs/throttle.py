import logging
import time

from django.conf import settings
from django.core.cache import cache
from rest_framework.exceptions import Throttled

from orgs.models import Member

log = logging.getLogger(__name__)


def count(key: str, *, seconds: int) -> int:
    """Counts one more use in the current window, and returns how many there have been."""
    key = f"{key}:{int(time.time() // seconds)}"
    try:
        return 1 if cache.add(key, 1, seconds + 1) else cache.incr(key)
    except Exception as error:
        # Fail open if the cache is down. The search allowance is in the database, so it still applies.
        log.warning("Could not count a request: %s", type(error).__name__)
        return 0


def throttle(member: Member) -> None:
    limit = settings.REQUESTS_PER_MINUTE
    if limit and count(f"requests:{member.id}", seconds=60) > limit:
        raise Throttled(60 - time.time() % 60, f"You can send {limit} messages and searches a minute.")
