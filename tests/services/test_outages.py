"""A real process, on a PostgreSQL of its own that the tests pause and stop."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from contextvars import ContextVar

import psycopg
import pytest

from benchmarks.services import throwaway_services
from config.server.postgresql import connection as watched
from config.server.postgresql.monitor import Monitor
from tests.people import eventually, http
from tests.processes import Installation

pytestmark = pytest.mark.services


@pytest.fixture(scope="module")
def postgres():
    with throwaway_services() as (postgres, _):
        yield postgres


@pytest.fixture(scope="module")
def url(postgres, tmp_path_factory):
    with closing(Installation(tmp_path_factory.mktemp("outages"), DATABASE_URL=postgres.url)) as installation:
        installation.ok("migrate")
        yield installation.start("serve").url


@contextmanager
def stopped(service):
    service.stop()
    try:
        yield
    finally:
        service.start()


def status(url):
    """An unknown token gets a 401 only once the database has been read."""
    return http.get(url, headers={"Authorization": "Bearer unknown"}).status_code


@pytest.mark.parametrize("fault", [lambda service: service.paused(), stopped], ids=["paused", "stopped"])
def test_e7_without_postgresql_every_request_ends_in_a_503_until_it_is_back(url, postgres, fault):
    # Many more than there are threads: if each waited in its turn, the last would time out.
    paths = ["readyz", *["api/v1/usage/", "v1/models"] * 30]
    assert status(f"{url}/api/v1/usage/") == 401

    with fault(postgres), ThreadPoolExecutor(len(paths)) as threads:
        assert set(threads.map(status, [f"{url}/{path}" for path in paths])) == {503}
        assert status(f"{url}/healthz") == 200

    eventually(lambda: status(f"{url}/readyz") == 200, 30)
    eventually(lambda: status(f"{url}/api/v1/usage/") == 401)


def test_e7_a_postgresql_that_takes_no_writes_is_not_ready(url, postgres):
    with psycopg.connect(postgres.url, autocommit=True) as database:
        database.execute("ALTER SYSTEM SET default_transaction_read_only = on")
        database.execute("SELECT pg_reload_conf()")
        try:
            eventually(lambda: status(f"{url}/readyz") == 503)
        finally:
            database.execute("ALTER SYSTEM RESET default_transaction_read_only")
            database.execute("SELECT pg_reload_conf()")
    eventually(lambda: status(f"{url}/readyz") == 200)


def test_e7_a_slow_query_is_not_taken_for_an_outage(postgres, monkeypatch):
    monkeypatch.setattr(watched, "SUSPECT_AFTER_SECONDS", 0)
    monkeypatch.setattr("config.server.postgresql.monitor.patience", ContextVar("none", default=0))

    with watched.WatchedConnection.connect(postgres.url) as connection:
        connection.monitor = Monitor({"conninfo": postgres.url})

        assert connection.execute("SELECT 1 FROM pg_sleep(0.5)").fetchone() == (1,)
