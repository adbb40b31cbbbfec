"""Tells a failed database or disk from a bug, and says how long to wait for one."""

import errno
import sqlite3
from contextvars import ContextVar

from django.db import Error, OperationalError

# Seconds from the start of an outage until callers stop waiting. Replies and tasks outlast a restart.
patience: ContextVar[float] = ContextVar("patience", default=10)
REQUEST_PATIENCE = 3

_SQLITE_CODES = (
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_READONLY,
)
# A lost connection, read-only, out of resources, shutting down, an I/O error.
_POSTGRESQL_STATES = ("08", "25006", "53", "57P", "58")


def is_outage(error: BaseException | None) -> bool:
    """Also looks at what was being handled, since cleaning up after an outage often fails in turn."""
    while error:
        if _is_full_disk(error) or _is_database_failure(error):
            return True
        error = error.__context__
    return False


def _is_full_disk(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


def _is_database_failure(error: BaseException) -> bool:
    if not isinstance(error, Error):
        return False
    cause = error.__cause__
    if code := getattr(cause, "sqlite_errorcode", 0):
        return code & 0xFF in _SQLITE_CODES  # The other bits give detail.
    if state := getattr(cause, "sqlstate", None):
        return state.startswith(_POSTGRESQL_STATES)
    # psycopg's errors have no state if the server did not answer.
    return isinstance(error, OperationalError) and hasattr(cause, "sqlstate")
