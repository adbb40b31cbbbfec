import json
import logging

import pytest
from aiohttp import web
from django.db import OperationalError

from config.server import readiness
from conversations import actions
from conversations.engine import store
from core.logs import Formatter
from tests.fakes import brave as fake_brave
from tests.fakes.model import search
from tests.people import http

# Joined here, because a traceback quotes the lines of this file.
PRIVATE = "samar" + "kand"


@pytest.fixture
def logs(caplog, settings):
    """Returns the lines so far, as an operator would see them at LOG_LEVEL=DEBUG."""
    settings.JSON_LOGS = True
    caplog.set_level(logging.DEBUG)
    caplog.handler.setFormatter(Formatter(as_json=True))
    return lambda: [json.loads(line) for line in caplog.text.splitlines()]


@pytest.fixture
def metrics(server, settings):
    settings.METRICS_TOKEN = "token"
    return lambda: http.get(f"{server}/metrics", headers={"Authorization": "Bearer token"}).text


def raising(error):
    def fail(*args, **kwargs):
        raise error

    return fail


def test_check_deploy_is_clean_with_a_site_url(installation):
    printed = installation.ok(
        "check", "--deploy", "--fail-level", "WARNING", SITE_URL="https://citewell.example"
    )

    assert "no issues" in printed


def test_more_workers_are_refused_without_redis(installation):
    installation.ok("migrate")

    refused = installation.run("serve", "--workers", "2")

    assert refused.returncode == 1 and "needs REDIS_URL" in refused.stderr


@pytest.mark.parametrize("path", ["healthz", "readyz", "metrics"])
def test_a_probe_may_call_the_server_by_any_name(server, settings, path):
    settings.METRICS_TOKEN, settings.SECURE_SSL_REDIRECT = "token", True
    headers = {"Host": "web:8000", "Authorization": "Bearer token"}

    assert http.get(f"{server}/{path}", headers=headers).status_code == 200
    assert http.get(f"{server}/accounts/login/", headers=headers).status_code == 400


def test_without_its_database_a_process_is_alive_but_not_ready(server, monkeypatch):
    monkeypatch.setattr(readiness, "_check_database", raising(OperationalError()))

    ready = http.get(f"{server}/readyz")

    assert (ready.status_code, ready.json()["database"]) == (503, False)
    assert http.get(f"{server}/healthz").status_code == 200


@pytest.mark.parametrize(
    ("token", "sent", "status"), [("", "", 404), ("right", "", 401), ("right", "wrong", 401)]
)
def test_metrics_need_their_token(server, settings, token, sent, status):
    settings.METRICS_TOKEN = token

    assert (
        http.get(f"{server}/metrics", headers={"Authorization": f"Bearer {sent}".strip()}).status_code
        == status
    )


def test_a_request_is_logged_once_by_its_route_and_id(member, logs):
    response = member.request("GET", f"conversations/{member.conversation()}/")

    [line] = [
        line for line in logs() if line["request_id"] == response.headers["X-Request-ID"] and "route" in line
    ]
    assert (line["method"], line["route"], line["status"]) == ("GET", "/api/v1/conversations/<uuid:id>/", 200)


@pytest.mark.parametrize(
    ("given", "is_kept"), [("from-the-proxy", True), ("not an id", False), ("x" * 65, False)]
)
def test_a_proxys_request_id_is_kept_if_it_looks_like_one(server, given, is_kept):
    response = http.get(f"{server}/healthz", headers={"X-Request-ID": given})

    assert (response.headers["X-Request-ID"] == given) == is_kept


def test_an_answer_that_waits_is_logged_with_its_final_status(member, brave, logs):
    brave.will(fake_brave.error(500, "INTERNAL"))

    response = member.request("POST", "search/", query="tea")

    assert response.is_server_error
    assert [line["status"] for line in logs() if line.get("route") == "/api/v1/search/"] == [
        response.status_code
    ]


def test_a_failed_reply_is_logged_under_the_id_of_its_message(member, model, logs):
    model.will(web.Response(status=400))

    sent = member.request("POST", f"conversations/{member.conversation()}/messages/", text="Tea?")
    member.wait(sent.json()["reply"])

    failures = [line["request_id"] for line in logs() if line["message"].startswith("A reply failed")]
    assert failures == [sent.headers["X-Request-ID"]]


def test_no_query_or_message_is_in_the_logs_or_metrics(member, model, brave, logs, metrics):
    model.will(search(PRIVATE), PRIVATE, web.json_response({"error": {"message": PRIVATE}}, status=400))

    statuses = [member.ask(f"@researcher {PRIVATE}")["status"] for _ in range(2)]
    brave.will(web.Response(status=500, text=PRIVATE))
    member.request("POST", "search/", query=PRIVATE)
    for path in (f"c/?q={PRIVATE}", PRIVATE, f"api/v1/agents/{PRIVATE}/", f"static/{PRIVATE}"):
        http.get(f"{member.server}/{path}", headers=member.headers)

    assert statuses == ["done", "failed"] and 'citewell_replies_total{status="failed"}' in metrics()
    assert logs() and PRIVATE not in f"{logs()} {metrics()}"


@pytest.mark.parametrize("where", ["view", "later"])
def test_a_500_is_logged_with_its_place_and_without_its_words(member, monkeypatch, logs, metrics, where):
    reply = member.ask()["id"]
    owner, name = (actions, "stop_reply") if where == "view" else (store, "current_reply_json")
    monkeypatch.setattr(owner, name, raising(ValueError(PRIVATE)))

    response = member.request("POST", f"replies/{reply}/stop/?q={PRIVATE}")

    [line] = [line for line in logs() if "error" in line]
    assert response.status_code == 500 and line["request_id"] == response.headers["X-Request-ID"]
    assert line["error"].startswith("ValueError\n") and "test_monitoring.py" in line["error"]
    assert 'stop/",status="500"}' in metrics()
    assert PRIVATE not in f"{logs()} {metrics()} {response.text}"


def test_a_failed_task_is_logged_without_its_words(logs):
    from config.celery import app

    app.task(name="fails")(raising(ValueError(PRIVATE))).apply()

    assert [line["message"] for line in logs() if "error" in line] == ["A task failed."]
    assert PRIVATE not in str(logs())
