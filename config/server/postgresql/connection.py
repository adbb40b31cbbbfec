"""A connection that stops waiting for a server that has gone silent. A query may take as long as it needs."""

import time
from typing import Any, TypeVar

import psycopg
from psycopg.abc import PQGen

from config.server.postgresql.monitor import Monitor

SUSPECT_AFTER_SECONDS = 1

T = TypeVar("T")


class ServerSilent(psycopg.OperationalError):
    pass


class WatchedConnection(psycopg.Connection[Any]):
    """A paused server's kernel keeps the socket alive, and its `statement_timeout` is paused with it."""

    monitor: Monitor | None = None

    def wait(self, gen: PQGen[T], *args: Any, **kwargs: Any) -> T:
        try:
            return super().wait(_watched(gen, self.monitor) if self.monitor else gen, *args, **kwargs)
        except ServerSilent:
            self.pgconn.finish()
            raise


def _watched(operation: PQGen[T], monitor: Monitor) -> PQGen[T]:
    """psycopg resumes an operation when its socket is ready, and ten times a second when it is not."""
    suspect_at = time.monotonic() + SUSPECT_AFTER_SECONDS
    try:
        awaited = next(operation)
        while True:
            if not (ready := (yield awaited)):
                if monitor.is_silent and monitor.is_away_too_long():
                    raise ServerSilent("PostgreSQL does not answer.")
                if time.monotonic() >= suspect_at:
                    monitor.suspect()
            awaited = operation.send(ready)
    except StopIteration as finished:
        return finished.value
