from types import SimpleNamespace

import pytest

from tests.processes import Installation


@pytest.fixture
def one_a_minute(settings, monkeypatch):
    """The limit goes by the clock's minutes, so the test stays inside one."""
    settings.REQUESTS_PER_MINUTE = 1
    monkeypatch.setattr("orgs.throttle.time", SimpleNamespace(time=lambda: 30.0))


@pytest.fixture(scope="session")
def debug_installation(tmp_path_factory, fakes):
    installation = Installation(tmp_path_factory.mktemp("debug"), LOG_LEVEL="DEBUG")
    installation.use(**fakes)
    installation.ok("migrate")
    installation.ok("create_org", "acme", "--plan", "business", "--admin", "dana@acme.example")
    server = installation.start("serve")
    person = installation.person(server, "acme", "dana@acme.example")
    person.ok("PATCH", "web-search/", enabled=True)
    yield server, person
    installation.close()


@pytest.fixture
def at_debug(model, brave, debug_installation):
    """A real process that logs at DEBUG, and its admin."""
    return debug_installation
