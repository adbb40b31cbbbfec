"""Real processes join the tests' own server, on its PostgreSQL and Redis."""

import os
import re
import secrets
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import httpx
import psycopg
import pytest
from allauth.account.models import EmailAddress, EmailConfirmation
from allauth.mfa.recovery_codes.internal.auth import RecoveryCodes
from allauth.mfa.totp.internal.auth import TOTP
from django.apps import apps
from django.conf import settings as django
from django.db import connection
from redis import Redis

from billing.models import FreeTokens
from billing.tallies import this_month
from console.management.commands.dump import LEFT_OUT
from conversations.models import Reply
from orgs.models import Receipt
from tests.admin_pages import post
from tests.authoring import indexed
from tests.config.routes import fill_org
from tests.fakes.brave import KEY
from tests.fakes.model import search
from tests.orgs.test_sign_in import code, is_in, sign_in
from tests.people import Person, cited, eventually, http
from tests.processes import Installation
from tests.projects.helpers import Project
from websearch.keys import set_org_key

pytestmark = pytest.mark.services

START, REST = "Tea is a drink [1]. It is ", "made from leaves."
TOTP_SECRET = "A" * 32


@pytest.fixture(scope="module")
def cluster(database, fakes, tmp_path_factory):
    assert django.REDIS_URL and connection.vendor == "postgresql", "Set TEST_DATABASE_URL and TEST_REDIS_URL."
    made = Installation(tmp_path_factory.mktemp("cluster"), SECRET_KEY=django.SECRET_KEY)
    address = urlsplit(os.environ["TEST_DATABASE_URL"])._replace(path=f"/{connection.settings_dict['NAME']}")
    made.settings |= {"DATABASE_URL": address.geturl(), "REDIS_URL": django.REDIS_URL}
    # With no worker, these processes run no schedule, which would change rows under the other tests.
    made.settings["BACKGROUND"] = "celery"
    made.use(**fakes)
    yield made
    made.close()


@pytest.fixture(scope="module")
def other(cluster):
    """A second process, whose connections to Redis carry a name."""
    name = secrets.token_hex(4)
    server = cluster.start("serve", REDIS_URL=f"{django.REDIS_URL}?client_name={name}")
    server.name = name
    return server


def through(server, person):
    return Person(server.url, person.member, person.token)


def half_written(person, model, gate):
    model.will(search(), [START, gate, REST])
    reply = person.send()
    return reply, *person.first_text(reply)


def text_of(events):
    return "".join(data["text"] for _, kind, data in events if kind == "delta")


def test_a_reply_streams_and_resumes_through_another_process(member, other, model, gate):
    reply, *first = half_written(member, model, gate)
    last_id, seen = through(other, member).first_text(reply)
    assert [last_id, seen] == first

    resumed = through(other, member).events(reply, after=last_id)
    gate.set()
    events = list(resumed)

    assert seen + text_of(events) == START + REST
    assert events[-1][2] == member.ok("GET", f"replies/{reply}/")


def test_a_reply_stops_through_another_process(member, other, model, gate):
    reply, _, seen = half_written(member, model, gate)

    stopped = through(other, member).ok("POST", f"replies/{reply}/stop/")

    assert stopped["status"] == "stopped" and stopped["text"].startswith(seen)
    assert member.wait(reply) == stopped


def test_a_projects_page_hears_of_a_message_sent_through_another_process(admin, member, other):
    project = Project(admin, member)
    cookie = {"Cookie": f"sessionid={member.pages().session.session_key}"}
    with http.stream("GET", f"{other.url}/c/{project.conversation}/changes/", headers=cookie) as page:
        lines = page.iter_lines()
        assert "event: at" in lines
        sent = admin.ok("POST", f"conversations/{project.conversation}/messages/", text="Hello", agent=None)

        assert "event: changed" in lines
        assert next(lines) == f"data: {sent['id']}"


def test_one_redis_connection_serves_all_the_readers_of_a_process(member, other, model, gate):
    model.otherwise = [START, gate, REST]
    replies = [member.send("Tea?") for _ in range(5)]
    readers = [through(other, member).events(reply) for reply in replies * 6]
    first = [next(reader) for reader in readers]

    with Redis.from_url(django.REDIS_URL) as redis:
        clients = [client for client in redis.client_list() if client["name"] == other.name]
    gate.set()

    assert len([client for client in clients if int(client["sub"])]) == 1
    assert len(clients) <= 3  # One more publishes, and one is the cache's.
    assert all(text_of([one, *rest]).endswith(REST) for one, rest in zip(first, readers, strict=True))


def test_requests_in_turn_share_one_connection_to_the_cache(other):
    def latest_connection():
        assert http.get(f"{other.url}/readyz").json() == {"database": True, "disk": True, "redis": True}
        with Redis.from_url(django.REDIS_URL) as redis:
            return max(int(each["id"]) for each in redis.client_list() if each["name"] == other.name)

    assert latest_connection() == latest_connection()


def test_the_first_request_after_postgresql_dropped_its_connections_succeeds(member):
    for pooled in [connection.pool.getconn() for _ in range(8)]:
        connection.pool.putconn(pooled)
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
            "WHERE datname = current_database() AND pid <> pg_backend_pid() AND usename IS NOT NULL"
        )

    assert member.request("GET", "usage/").status_code == 200


@pytest.mark.parametrize("has_reader", [True, False])
def test_sigterm_lets_a_running_reply_finish(cluster, member, model, gate, has_reader):
    server = cluster.start("serve")
    reply, *_ = half_written(through(server, member), model, gate)
    reader = through(server, member).events(reply) if has_reader else iter([None])
    next(reader)

    server.process.send_signal(signal.SIGTERM)
    eventually(lambda: ("connections to close" if has_reader else "application shutdown") in server.output)
    gate.set()
    kinds = [kind for _, kind, _ in reader]
    server.process.wait(10)

    saved = member.ok("GET", f"replies/{reply}/")
    assert (saved["status"], saved["text"]) == ("done", START + REST)
    assert kinds[-1:] == ["done"] * has_reader


def test_a_reply_that_is_killed_or_outlasts_the_grace_fails_with_what_it_had(
    cluster, org, member, model, gate
):
    """One test, so that the two waits overlap."""
    killed, stopping = cluster.start("serve"), cluster.start("serve")
    lost, *_ = half_written(through(killed, member), model, gate)
    late, *_ = half_written(through(stopping, member), model, gate)
    its_reader = through(stopping, member).events(late)
    next(its_reader)
    stopping.process.send_signal(signal.SIGTERM)
    with org.scope():
        eventually(lambda: Reply.objects.get(id=lost).text)

    killed.kill()
    eventually(lambda: member.ok("GET", f"replies/{lost}/")["status"] != "running" or time.sleep(0.5), 30)
    *_, (_, last, told) = its_reader

    assert last == "done"
    for reply in (member.wait(lost), told):
        assert (reply["status"], cited(reply)) == ("failed", ["a.example/tea"])
        assert reply["text"].startswith("Tea is a drink [1].")
    stopping.process.wait(10)


def test_metrics_add_up_over_workers_and_forget_the_replies_of_a_dead_one(cluster, member, model, gate):
    server = cluster.start("serve", "--workers", "2", METRICS_TOKEN="token")
    eventually(lambda: server.output.count("startup complete") == 2, 60)
    workers = [int(pid) for pid in re.findall(r"Started server process \[(\d+)\]", server.output)]

    def get_anew(path):
        return httpx.get(server.url + path, headers={"Authorization": "Bearer token"}, trust_env=False)

    def metrics():
        return get_anew("/metrics").text

    # Each is asked while the other is paused, so that both are sure to have served.
    for paused in workers:
        os.kill(paused, signal.SIGSTOP)
        get_anew("/readyz")
        os.kill(paused, signal.SIGCONT)
    half_written(through(server, member), model, gate)
    assert 'citewell_requests_total{route="/readyz",status="200"} 2.0' in metrics()
    assert "citewell_running_replies 1.0" in metrics()

    for worker in workers:
        os.kill(worker, signal.SIGKILL)
    eventually(lambda: server.output.count("startup complete") == 4, 60)
    assert "citewell_running_replies 0.0" in metrics()


def tables(url):
    models = apps.get_models(include_auto_created=True)
    names = {model._meta.db_table for model in models if model._meta.app_label not in LEFT_OUT}
    names.remove(Receipt._meta.db_table)  # No session could open one after the move.
    # Django numbers the rows of a many-to-many table anew.
    links = {model._meta.db_table for model in models if model._meta.auto_created}
    with psycopg.connect(url) as database:
        return {
            name: database.execute(
                f"SELECT to_jsonb(row) - %s FROM {name} row ORDER BY 1", ["id" if name in links else ""]
            ).fetchall()
            for name in names
        }


def with_second_factor(person):
    TOTP.activate(person.member.user, TOTP_SECRET)
    return RecoveryCodes.activate(person.member.user).get_unused_codes()


def test_every_row_moves_from_sqlite_to_postgresql(cluster, installation, org, database_url):
    owner, named = fill_org(org)
    owner.ok("PATCH", f"agents/{named['agent']}/", helpers=["researcher"], integrations=["crm"])
    owner.ok("PATCH", f"projects/{named['project']}/", agents=["assistant"])
    owner.ask("Odd text: \u2028 \\u0000 茶 🍵")
    indexed(owner, named["agent"])
    with_second_factor(owner)
    address, _ = EmailAddress.objects.get_or_create(user=owner.member.user, email=owner.email)
    EmailConfirmation.create(address)
    FreeTokens.objects.get_or_create(month=this_month(), founder="a founder", defaults={"tokens": 5})
    before = tables(cluster.settings["DATABASE_URL"])
    assert [name for name, rows in before.items() if not rows] == []
    postgres = {"DATABASE_URL": database_url}

    # The tests' server, which filled the tables, is on PostgreSQL. So they go to SQLite first.
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda where: installation.ok("migrate", **where), [{}, postgres]))
    cluster.ok("dump", str(installation.home / "there.jsonl.gz"))
    installation.ok("load", "there.jsonl.gz")
    installation.ok("dump", "back.jsonl.gz")
    whole = (installation.home / "back.jsonl.gz").read_bytes()
    (installation.home / "cut.jsonl.gz").write_bytes(whole[: len(whole) // 2])
    assert "Nothing was loaded" in installation.run("load", "cut.jsonl.gz", **postgres).stderr
    installation.ok("load", "back.jsonl.gz", **postgres)

    assert tables(database_url) == before
    assert "already has data" in installation.run("load", "back.jsonl.gz", **postgres).stderr
    installation.ok("create_org", "new", "--plan", "free", "--admin", "new@new.example", **postgres)


def test_stored_keys_and_second_factors_outlive_a_new_secret_key(cluster, org, member, settings):
    with org.scope():
        set_org_key(actor=org.admin.member, provider="brave", secret=f"{KEY}-stored")
    recovery_code = with_second_factor(member)[0]
    old, settings.SECRET_KEY, settings.BRAVE_API_KEY = settings.SECRET_KEY, secrets.token_hex(32), ""
    assert member.request("POST", "search/", query="tea").json()["code"] == "not_configured"

    refused = cluster.run("reseal_keys", SECRET_KEY=settings.SECRET_KEY)
    assert refused.returncode == 1 and "OLD_SECRET_KEY" in refused.stderr
    cluster.ok("reseal_keys", SECRET_KEY=settings.SECRET_KEY, OLD_SECRET_KEY=old)

    assert member.ok("POST", "search/", query="tea")["results"]
    for second_factor in (code(TOTP_SECRET), recovery_code):
        client = sign_in(member.email)
        assert not is_in(client)
        post(client, "/accounts/2fa/authenticate/", code=second_factor)
        assert is_in(client)
