"""Tests talk to a real uvicorn, which talks to fake model and search servers, all on loopback.

The server's threads have to see what a test stores, so nothing is rolled back: each test has its own
organization instead.
"""

import socket
import threading
from pathlib import Path

import pytest
import uvicorn
from django.db import connection
from django.db.backends.utils import CursorWrapper
from hypothesis import settings as hypothesis

from conversations.engine.runner import runner
from tests.authoring import Authored
from tests.fakes import brave as fake_brave
from tests.fakes.model import FakeModel
from tests.fakes.site import FakeSite
from tests.fakes.stripe import FakeStripe
from tests.own_models import own, second_model  # noqa: F401
from tests.people import Org, eventually
from tests.processes import Installation

hypothesis.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
hypothesis.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--only-database", action="store_true", help="Skip what is the same on every database.")


def pytest_collection_modifyitems(config, items):
    if config.getoption("--only-database"):
        items[:] = filter(depends_on_the_database, items)


def depends_on_the_database(item):
    """What is stored is the same whichever API the model is called by."""
    api = item.callspec.params.get("api", "chat") if hasattr(item, "callspec") else "chat"
    return api == "chat" and ("database" in item.fixturenames or item.path.parent.name == "upgrade")


@pytest.fixture(scope="session")
def shared_data():
    return Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def database(django_test_environment, django_db_modify_db_settings, django_db_blocker):
    with django_db_blocker.unblock():
        name = connection.settings_dict["NAME"]
        connection.creation.create_test_db(verbosity=0, autoclobber=True)
        yield
        connection.creation.destroy_test_db(name, verbosity=0)


@pytest.fixture(scope="session")
def server(database):
    listener = socket.create_server(("127.0.0.1", 0))
    config = uvicorn.Config("config.asgi:application", log_config=None, access_log=False, ws="none")
    config.timeout_keep_alive, config.timeout_graceful_shutdown = 600, 1
    running = uvicorn.Server(config)
    thread = threading.Thread(target=running.run, args=([listener],), daemon=True)
    thread.start()
    eventually(lambda: running.started)
    yield f"http://127.0.0.1:{listener.getsockname()[1]}"
    running.should_exit = True
    thread.join(30)


@pytest.fixture(scope="session")
def fakes():
    return {"model": FakeModel().start(), "brave": fake_brave.FakeBrave().start()}


def pytest_generate_tests(metafunc):
    marked = metafunc.definition.get_closest_marker
    if marked("every_api") and not marked("chat_only") and "api" in metafunc.fixturenames:
        metafunc.parametrize("api", ["chat", "responses", "anthropic"])


@pytest.fixture
def api():
    """The API that the model is called by. A test marked `every_api` runs once for each."""
    return "chat"


@pytest.fixture
def model(fakes, settings, api):
    settings.LLM_API = api
    fakes["model"].reset()
    settings.LLM_BASE_URL, settings.LLM_MODEL = f"{fakes['model'].url}/v1", "fake"
    yield fakes["model"]
    # A second reading outlasts its reply, and must not reach the next test's model.
    eventually(lambda: not runner._checks)


@pytest.fixture
def brave(fakes, settings):
    fakes["brave"].reset()
    settings.BRAVE_BASE_URL = f"{fakes['brave'].url}/res/v1"
    settings.BRAVE_API_KEY = fakes["brave"].key
    return fakes["brave"]


@pytest.fixture
def new_org(server, model, brave):
    """Makes an organization as it is at first, with Web Search off."""
    return lambda plan="business": Org(server, plan)


@pytest.fixture
def org(new_org):
    """An organization with Web Search on. The second reader is off, so that a reply is final when it ends."""
    made = new_org()
    made.configure(enabled=True, check_claims=False)
    return made


@pytest.fixture
def admin(org):
    return org.admin


@pytest.fixture
def member(org):
    return org.add("member")


@pytest.fixture
def gate():
    """A step of the fake model waits at this until the test sets it."""
    event = threading.Event()
    yield event
    event.set()


@pytest.fixture
def dead_url():
    """A port that is ours, on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture
def queries(monkeypatch):
    """The reads and writes of every thread, less the lease renewals, which go by the clock."""
    seen, execute = [], CursorWrapper._execute

    def counted(cursor, sql, *args):
        is_renewal = sql.startswith("UPDATE") and 'SET "lease_until"' in sql
        if sql.startswith(("SELECT", "INSERT", "UPDATE", "DELETE")) and not is_renewal:
            seen.append(sql)
        return execute(cursor, sql, *args)

    monkeypatch.setattr(CursorWrapper, "_execute", counted)
    return seen


@pytest.fixture
def installation(tmp_path):
    """Runs real `citewell` processes on an empty home."""
    made = Installation(tmp_path)
    yield made
    made.close()


@pytest.fixture
def agent(org):
    """A new agent, @support, and its author."""
    return Authored(org)


@pytest.fixture(scope="session")
def running_stripe():
    return FakeStripe().start()


@pytest.fixture
def stripe(running_stripe, server, settings):
    """Stripe, where Team and Business are for sale, and Business has a trial."""
    yield from running_stripe.sell_plans(server, settings)


@pytest.fixture(scope="session")
def running_site():
    return FakeSite().start()


@pytest.fixture
def site(running_site, settings):
    """An empty web site that the page reader may reach."""
    return running_site.open_to(settings)
