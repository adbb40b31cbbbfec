"""Whether this process can do its work. It answers in time even if a check hangs."""

import asyncio
import logging
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.core.cache import cache
from django.db import ProgrammingError, connection, transaction

from core import threads
from core.fair_pool import FairPool

log = logging.getLogger(__name__)

TIMEOUT_SECONDS = 2.5
TRIAL_BYTES = 256 * 1024
# Anyone may call /readyz, and each trial write leaves PostgreSQL a few dead rows to vacuum.
SECONDS_BETWEEN_WRITES = 2

_THREADS = FairPool("readiness", threads=3, share=1)
_running: dict[str, Future[bool]] = {}
_next_write = 0.0


async def check_all() -> dict[str, bool]:
    checks = {"database": _check_database, "disk": _check_disk}
    if settings.REDIS_URL:
        checks["redis"] = _check_redis
    passed = await asyncio.gather(*(_passes_in_time(name, check) for name, check in checks.items()))
    return dict(zip(checks, passed, strict=True))


async def _passes_in_time(name: str, check: Callable[[], None]) -> bool:
    # Probes share a check that is still running, so that they cannot pile up behind one that hangs.
    if name not in _running or _running[name].done():
        _running[name] = threads.start(_THREADS, name, _passes, name, check)
    outcome = asyncio.wrap_future(_running[name])
    await asyncio.wait([outcome], timeout=TIMEOUT_SECONDS)
    return outcome.done() and outcome.result()


def _passes(name: str, check: Callable[[], None]) -> bool:
    try:
        check()
    except Exception as error:
        log.warning("The %s check failed (%s).", name, type(error).__name__)
        return False
    return True


def _check_database() -> None:
    global _next_write
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")
        if connection.vendor == "postgresql" and time.monotonic() >= _next_write:
            # Only a new file shows that its disk is full. The role may lack the right to make one.
            with suppress(ProgrammingError), transaction.atomic():
                cursor.execute("CREATE TEMPORARY TABLE readiness AS SELECT generate_series(1, 1000)")
                transaction.set_rollback(True)
            _next_write = time.monotonic() + SECONDS_BETWEEN_WRITES


def _check_disk() -> None:
    """Writes where uploads and SQLite do. Free space alone would miss a quota or a read-only disk."""
    folders = [Path(tempfile.gettempdir())]
    if connection.vendor == "sqlite":
        folders.append(Path(connection.settings_dict["NAME"]).parent)
    for folder in folders:
        with tempfile.TemporaryFile(dir=folder) as file:
            file.write(bytes(TRIAL_BYTES))


def _check_redis() -> None:
    cache.ping()  # type: ignore[attr-defined]
