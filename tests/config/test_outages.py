"""Probes and error responses while something is broken. tests/services pauses real servers."""

import errno
import socket
import sqlite3
import tempfile

import psycopg
import pytest
from django.contrib.sessions.backends.db import SessionStore
from django.core.cache import cache
from django.db.backends.sqlite3.base import DatabaseWrapper as SQLite
from django.db.backends.utils import CursorWrapper
from django.db.utils import DatabaseErrorWrapper, Error
from redis import RedisError

from config.server import readiness, redis_cache
from config.server.outages import is_outage
from config.server.postgresql.base import DatabaseWrapper as PostgreSQL
from core.threads import PAGES
from orgs import throttle
from tests.admin_pages import words
from tests.config.test_monitoring import raising
from tests.orgs.test_sign_in import is_in, sign_in
from tests.people import http

DISK_FULL = OSError(errno.ENOSPC, "No space left on device")


def overfill_sqlite(*args, **kwargs):
    with DatabaseErrorWrapper(SQLite({})):
        database = sqlite3.connect(":memory:")
        database.execute("PRAGMA max_page_count = 1")
        database.execute("CREATE TABLE notes (text)")


def use_redis(settings, url):
    backend, options = "config.server.redis_cache.RedisCache", {"socket_timeout": 0.1}
    settings.CACHES = {"default": {"BACKEND": backend, "LOCATION": url, "OPTIONS": options}}
    settings.REDIS_URL = url


@pytest.fixture
def silent_port():
    """Takes connections and never answers, as a paused server does."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener


@pytest.fixture(params=["down", "paused"])
def no_redis(request, server, settings, dead_url, silent_port):
    paused = f"redis://127.0.0.1:{silent_port.getsockname()[1]}"
    use_redis(settings, paused if request.param == "paused" else dead_url.replace("http", "redis"))
    yield
    redis_cache._retry_at.clear()


@pytest.mark.parametrize("path", ["healthz", "readyz"])
def test_e7_a_probe_needs_no_page_thread(server, gate, path):
    for owner in range(20):
        PAGES.submit(owner, gate.wait)

    # Twice on one connection: the first must also be closed without a thread.
    assert [http.get(f"{server}/{path}", timeout=5).status_code for _ in range(2)] == [200, 200]


def test_e7_probes_do_not_wait_for_a_check_that_hangs_nor_repeat_it(server, gate, monkeypatch):
    started = []
    monkeypatch.setattr(readiness, "_check_database", lambda: (started.append(1), gate.wait()))
    monkeypatch.setattr(readiness, "TIMEOUT_SECONDS", 0.2)

    answers = [http.get(f"{server}/readyz", timeout=5) for _ in range(2)]
    gate.set()
    readiness._running["database"].result(5)

    assert [(each.status_code, each.json()["database"]) for each in answers] == [(503, False)] * 2
    assert started == [1]


def test_e7_with_a_full_disk_a_process_is_not_ready(server, monkeypatch):
    monkeypatch.setattr(tempfile, "TemporaryFile", raising(DISK_FULL))

    ready = http.get(f"{server}/readyz")

    assert (ready.status_code, ready.json()["disk"]) == (503, False)


def test_e7_an_upload_to_a_full_disk_gets_a_503(member, monkeypatch):
    monkeypatch.setattr(tempfile.SpooledTemporaryFile, "write", raising(DISK_FULL))

    response = member.request("POST", "conversations/", title="Tea")

    assert response.status_code == 503 and "cannot read or save" in response.json()["detail"]


@pytest.mark.parametrize(("fault", "status"), [(overfill_sqlite, 503), (raising(ValueError()), 500)])
def test_e7_each_client_gets_a_failure_in_its_own_format(member, monkeypatch, fault, status):
    browser = {"Accept": "text/html", "Cookie": f"sessionid={member.pages().session.session_key}"}
    monkeypatch.setattr(CursorWrapper, "_execute", fault)

    answers = rest, openai, mcp, page = [
        http.get(f"{member.server}/{path}", headers=member.headers | browser)
        for path in ("api/v1/usage/", "v1/models", "mcp", "account/")
    ]

    assert {each.status_code for each in answers} == {status}
    assert {"Retry-After" in each.headers for each in answers} == {status == 503}
    assert all("X-Request-ID" in each.headers for each in answers)
    assert rest.json()["detail"] == mcp.json()["detail"] == openai.json()["error"]["message"]
    assert openai.json()["error"]["type"] == "server_error"
    assert {500: "Something went wrong", 503: "Citewell is unavailable"}[status] in words(page)


def test_e7_a_request_that_waits_fails_in_the_same_way(member, monkeypatch):
    monkeypatch.setattr("gateways.openai._footer", overfill_sqlite)
    chat = {"model": "assistant", "messages": [{"role": "user", "content": "Tea?"}]}

    response = http.post(f"{member.server}/v1/chat/completions", json=chat, headers=member.headers)

    assert (response.status_code, response.json()["error"]["type"]) == (503, "server_error")


def test_e7_a_session_that_cannot_be_saved_is_not_a_bad_request(member, monkeypatch, settings):
    client = member.pages()
    settings.SESSION_SAVE_EVERY_REQUEST = True
    monkeypatch.setattr(SessionStore.get_model_class(), "save", overfill_sqlite)

    assert client.get("/account/").status_code == 503


@pytest.mark.parametrize(
    ("method", "path", "headers", "status", "key"),
    [
        ("GET", "api/v1/usage/", {"Host": "elsewhere.example"}, 400, "detail"),
        ("GET", "v1/models", {"Host": "elsewhere.example"}, 400, "error"),
        ("GET", "api/v2/usage/", {}, 404, "detail"),
        ("POST", "api/v1/schema/", {}, 405, "detail"),
        ("PUT", "v1/chat/completions", {}, 413, "error"),
    ],
)
def test_e7_djangos_own_refusals_are_json_in_the_apis(server, settings, method, path, headers, status, key):
    settings.MAX_REQUEST_BYTES = 2

    response = http.request(
        method, f"{server}/{path}", headers=headers, content="Tea" if status == 413 else ""
    )

    assert (response.status_code, list(response.json())) == (status, [key])


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        (psycopg.OperationalError(), True),
        (psycopg.errors.DiskFull(), True),
        (psycopg.errors.AdminShutdown(), True),
        (psycopg.errors.DeadlockDetected(), False),
        (psycopg.errors.ProgramLimitExceeded(), False),
        (psycopg.errors.UniqueViolation(), False),
    ],
)
def test_e7_only_a_failure_of_postgresql_itself_is_an_outage(error, expected):
    with pytest.raises(Error) as raised, DatabaseErrorWrapper(PostgreSQL({})):
        raise error

    assert is_outage(raised.value) == expected


def test_e7_without_redis_sign_in_works_and_is_throttled(member, admin, no_redis):
    for _ in range(5):
        sign_in(member.email, "wrong")

    assert "Too many failed login attempts" in words(sign_in(member.email).page)
    assert is_in(sign_in(admin.email))


def test_e7_without_redis_requests_are_counted_and_the_probe_tells_the_truth(server, no_redis):
    assert [throttle.count("tea", seconds=10**9) for _ in range(2)] == [1, 2]
    assert http.get(f"{server}/readyz").json()["redis"] is False
    with pytest.raises(RedisError):
        cache.ping()


def test_e7_a_failed_redis_is_left_alone_for_a_while(settings, dead_url, monkeypatch):
    use_redis(settings, dead_url.replace("http", "redis"))
    cache.set("drink", "from this process")
    monkeypatch.setattr("django.core.cache.backends.redis.RedisCache.get", lambda *args: "from Redis")
    assert cache.get("drink") == "from this process"

    redis_cache._retry_at[settings.REDIS_URL] -= redis_cache.RETRY_SECONDS

    assert [cache.get("drink"), cache.get("drink")] == ["from Redis"] * 2
