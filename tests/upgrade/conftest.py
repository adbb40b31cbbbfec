"""Installations that were upgraded from each recorded release, by `migrate` and by `load`.

Their clocks are set back to the time of the recording, so no approval expires and no month ends. Tests share
them, so whatever a test could disturb is read once, at start-up.
"""

import gzip
import json
import os
import time
from contextlib import ExitStack, closing
from functools import cache
from pathlib import Path

import pytest

from tests.fakes.brave import FakeBrave
from tests.fakes.mcp_server import Crm
from tests.fakes.model import FakeModel
from tests.people import Person, eventually
from tests.processes import Installation
from tests.upgrade.clients import Browser, rest_answer
from tests.upgrade.databases import Sqlite, scratch_postgres, scratch_sqlite

HERE = Path(__file__).parent
RELEASES = sorted(path.parent for path in HERE.glob("*/recorded.json.gz"))


class KeyRecordingBrave(FakeBrave):
    async def search(self, request):
        self.last_key = request.headers["X-Subscription-Token"]
        return await super().search(request)


class Upgraded:
    def __init__(self, release, route, home, database):
        self.route, self.database = route, database
        # The dump file was written from the SQLite database.
        source = database if route == "migrate" else Sqlite(home / "source.sqlite3")
        source.restore(release)
        self.old_rows = source.rows()
        self.recorded = json.loads(gzip.decompress((release / "recorded.json.gz").read_bytes()))[source.kind]
        self.acme = self.recorded["orgs"]["acme"]
        self.clock_offset = self.recorded["recorded_at"] - time.time()
        self.installation = Installation(
            home,
            DATABASE_URL=database.url,
            SECRET_KEY=self.recorded["secret_key"],
            PYTHONPATH=os.pathsep.join([str(HERE / "clock"), str(HERE.parents[1])]),
            CLOCK_OFFSET_SECONDS=str(self.clock_offset),
        )
        if route == "migrate":
            self.installation.ok("migrate")
        else:
            self.installation.ok("load", str(release / "dump.jsonl.gz"))
        self.new_rows = database.rows()
        self.installation.ok("dump", "again.jsonl.gz")

    def start(self):
        self.model, self.brave, self.crm = FakeModel().start(), KeyRecordingBrave().start(), Crm().start()
        self.installation.use(model=self.model)
        # There is no BRAVE_API_KEY, so only a stored key can search.
        reachable = {"BRAVE_BASE_URL": f"{self.brave.url}/res/v1", "OUTBOUND_PRIVATE_HOSTS": self.crm.host}
        self.url = self.installation.start("serve", **reachable).url
        self.first_sources = {question: self.sources_for(question) for question in self.recorded["questions"]}
        eventually(self.is_indexed, seconds=60)
        self.answers = {
            slug: {
                name: {path: rest_answer(self.person(name, slug), path) for path in paths}
                for name, paths in org["answers"].items()
            }
            for slug, org in self.recorded["orgs"].items()
        }

    def person(self, name, slug="acme"):
        token = self.recorded["orgs"][slug]["tokens"][name]
        return Person(self.url, None, token, f"{name}@{slug}.example")

    def sign_in(self, name, slug="acme"):
        return Browser(self.url).sign_in(self.person(name, slug).email, self.recorded["password"])

    def sources_for(self, question):
        """The title of the best knowledge. A temporary conversation leaves the recorded lists as they are."""
        member = self.person("member")
        self.model.will("Here it is [1].")
        reply = member.ask(question, member.conversation(temporary=True), agent="support")
        return [source["title"] for source in reply["sources"]]

    def is_indexed(self):
        return all(row["stems_version"] for row in self.database.rows()["agents_document"])


@pytest.fixture(scope="module")
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture(scope="module")
def new_database(cleanup, tmp_path_factory):
    """Makes a database of the kind that the suite runs on: blank, or a copy of another."""

    def make(template=None):
        if server_url := os.environ.get("TEST_DATABASE_URL"):
            return cleanup.enter_context(scratch_postgres(server_url, template))
        return scratch_sqlite(tmp_path_factory.mktemp("database"), template)

    return make


@pytest.fixture(scope="module")
def empty_schema(new_database, tmp_path_factory):
    """A migrated database without data. Copying it is quicker than migrating another."""
    database = new_database()
    Installation(tmp_path_factory.mktemp("schema"), DATABASE_URL=database.url).ok("migrate")
    return database


@pytest.fixture(scope="module")
def upgrade(cleanup, new_database, empty_schema, tmp_path_factory):
    # Cached here: pytest would set a parametrized fixture up again whenever a shuffle changed its parameter.
    @cache
    def run(release, route):
        database = new_database(empty_schema if route == "load" else None)
        upgraded = Upgraded(release, route, tmp_path_factory.mktemp("upgrade"), database)
        cleanup.enter_context(closing(upgraded.installation))
        upgraded.start()
        return upgraded

    return run


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def release(request):
    return request.param


@pytest.fixture(params=["migrate", "load"])
def upgraded(request, release, upgrade):
    made = upgrade(release, request.param)
    made.model.reset()
    return made
