import json
import logging

import pytest
from aiohttp import web
from django.db import connection

from tests.fakes.model import search

# Tests share a database, so no other test may store this word.
QUERY = "zanzibar merger"


def every_row():
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            if table.endswith("_fts"):
                continue  # It has no rows of its own, only the index tables that follow.
            cursor.execute(f"SELECT * FROM {connection.ops.quote_name(table)}")
            yield from cursor.fetchall()


def echo(body):
    return web.json_response({"error": {"code": "VALIDATION", "detail": json.dumps(body)}}, status=422)


def crash(*args):
    raise RuntimeError(QUERY)


@pytest.mark.parametrize(
    "trouble", ["none", "provider echoes", "model echoes", "adapter crashes", "we crash"]
)
def test_query_is_in_no_table_log_or_event(member, model, brave, caplog, monkeypatch, trouble):
    caplog.set_level(logging.DEBUG)
    model.will(search(QUERY))
    match trouble:
        case "provider echoes":
            brave.otherwise = echo
        case "model echoes":
            model.otherwise = echo
        case "adapter crashes":
            monkeypatch.setattr("websearch.providers.brave.make_hit", lambda **_: crash())
        case "we crash":
            monkeypatch.setattr("conversations.engine.tools.search._offer", crash)

    events = list(member.events(member.send()))
    direct = member.request("POST", "search/", query=QUERY)

    assert [each["q"] for each in brave.requests] == [QUERY, QUERY]
    assert trouble == "none" or "failed" in caplog.text
    for place in (events, direct.text, caplog.text, list(every_row())):
        assert "zanzibar" not in str(place)


def test_only_the_query_leaves(org, member, brave):
    member.ask("@researcher our budget is secret")

    sent = json.dumps(brave.requests)
    assert brave.requests[0]["q"] == "tea"
    assert not [word for word in ("budget", org.slug, str(org.row.id), str(member.member.id)) if word in sent]


def test_passages_and_uncited_results_are_not_stored(member, brave):
    passed_over = {"url": "https://uncited.example/", "title": "Uncited", "description": "Uncited words."}
    brave.will(["a.example/tea", passed_over])

    assert len(member.ask()["sources"]) == 1
    assert "uncited" not in str(list(every_row())).lower()
