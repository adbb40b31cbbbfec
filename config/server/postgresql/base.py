"""Django's PostgreSQL backend, which fails promptly in an outage and recovers quickly after it."""

import time
from functools import cache
from typing import Any

from django.db.backends.postgresql import base
from psycopg import OperationalError
from psycopg_pool import PoolTimeout

from config.server.postgresql.connection import WatchedConnection
from config.server.postgresql.monitor import Monitor

POLL_SECONDS = 0.25


class DatabaseWrapper(base.DatabaseWrapper):
    def get_connection_params(self) -> dict[str, Any]:
        # psycopg would wait for over two minutes.
        return {"connect_timeout": 10} | super().get_connection_params()

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        """Drains the pool on a dead connection. Its own check sleeps after each, so the request fails."""
        if not self.pool:
            return super().get_new_connection(conn_params)
        self.pool.connection_class = WatchedConnection
        self.pool.open()
        connection = _take_connection(self.pool)
        try:
            self.pool.check_connection(connection)
        except OperationalError:
            self.pool.putconn(connection)
            self.pool.drain()
            return _take_connection(self.pool)
        return connection


def _take_connection(pool: Any) -> WatchedConnection:
    """In a long outage it fails at once. Otherwise each queued request would wait out the pool's timeout."""
    monitor, deadline = _monitor_of(pool), time.monotonic() + pool.timeout
    while True:
        try:
            connection = pool.getconn(0.001 if monitor.is_away_too_long() else POLL_SECONDS)
        except PoolTimeout:
            monitor.suspect()
            if monitor.is_away_too_long() or time.monotonic() >= deadline:
                raise OperationalError("No connection to PostgreSQL could be made.") from None
        else:
            connection.monitor = monitor
            return connection


@cache
def _monitor_of(pool: Any) -> Monitor:
    return Monitor(pool.kwargs)
