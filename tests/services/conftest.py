"""Real processes on the PostgreSQL and Redis that TEST_DATABASE_URL and TEST_REDIS_URL name."""

import os
import secrets
from urllib.parse import urlsplit

import psycopg
import pytest

from tests.fakes.brave import KEY
from tests.processes import Installation


@pytest.fixture
def database_url():
    """A new database, for this test alone."""
    if not (os.environ.get("TEST_DATABASE_URL") and os.environ.get("TEST_REDIS_URL")):
        pytest.fail("Set TEST_DATABASE_URL and TEST_REDIS_URL to a PostgreSQL and a Redis for tests.")
    server, name = urlsplit(os.environ["TEST_DATABASE_URL"]), f"citewell_test_{secrets.token_hex(4)}"
    with psycopg.connect(server._replace(path="/postgres").geturl(), autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        yield server._replace(path=f"/{name}").geturl()
        connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def production(tmp_path, database_url, brave):
    """An installation with the organization `acme`."""
    installation = Installation(
        tmp_path,
        DATABASE_URL=database_url,
        REDIS_URL=os.environ["TEST_REDIS_URL"],
        BRAVE_BASE_URL=f"{brave.url}/res/v1",
        BRAVE_API_KEY=KEY,
        REQUESTS_PER_MINUTE="0",
    )
    installation.ok("migrate")
    installation.ok("create_org", "acme", "--plan", "business", "--admin", "dana@acme.example")
    yield installation
    installation.close()
