"""Tells a PostgreSQL that is away from one that is only slow, by whether it takes a new connection."""

import threading
import time
from typing import Any

import psycopg
from psycopg.errors import ConnectionTimeout

from config.server.outages import patience

CONNECT_SECONDS = 3
RETRY_SECONDS = 0.5


class Monitor:
    def __init__(self, connection_params: dict[str, Any]) -> None:
        self._params: dict[str, Any] = connection_params | {"connect_timeout": CONNECT_SECONDS}
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None
        self._away_since: float | None = None
        # A server that refuses new connections may still be serving its present ones. A silent one is not.
        self.is_silent = False

    def suspect(self) -> None:
        """Starts trying to connect, in the background, until that works."""
        with self._lock:
            if not (self._thread and self._thread.is_alive()):
                self._thread = threading.Thread(target=self._watch, name="postgresql-monitor", daemon=True)
                self._thread.start()

    def is_away_too_long(self) -> bool:
        since = self._away_since
        return since is not None and time.monotonic() - since >= patience.get()

    def _watch(self) -> None:
        since = time.monotonic()
        while error := self._try_connecting():
            self._away_since, self.is_silent = since, isinstance(error, ConnectionTimeout)
            time.sleep(RETRY_SECONDS)
        self._away_since, self.is_silent = None, False
        time.sleep(RETRY_SECONDS)  # A slow query goes on suspecting, and each try costs the server a process.

    def _try_connecting(self) -> psycopg.Error | None:
        try:
            psycopg.connect(**self._params).close()
        except psycopg.Error as error:
            return error
        return None
