import asyncio
import json
import re
import time

import pytest
from aiohttp import web

from tests.fakes.brave import error, page
from tests.fakes.model import search
from tests.people import cited, codes
from websearch.providers.brave import read_answer
from websearch.providers.http import ProviderResponse

FAILURES = {
    "bad key": (lambda _: error(422, "SUBSCRIPTION_TOKEN_INVALID"), "invalid_key"),
    "quota": (lambda _: error(429, "QUOTA_LIMITED"), "provider_quota"),
    "credit": (lambda _: error(402, "CREDIT_EXHAUSTED"), "provider_quota"),
    "long wait": (lambda _: error(429, "RATE_LIMITED", **{"Retry-After": "50"}), "rate_limited"),
    "500": (lambda _: web.Response(status=500), "provider_error"),
    "cut JSON": (lambda _: web.Response(text='{"type": "sea'), "provider_error"),
    "other JSON": (lambda _: web.json_response({"ok": True}), "provider_error"),
    "other shape": (lambda _: web.json_response({"type": "search", "web": {"results": 1}}), "provider_error"),
    "redirect": (lambda _: web.Response(status=307, headers={"Location": "search"}), "provider_error"),
}


def assert_failed_gently(org, model, code):
    reply = org.admin.ask()

    assert (reply["status"], codes(reply), reply["sources"]) == ("done", [code], [])
    assert [step["status"] for step in reply["activity"]] == ["failed"]
    assert model.tool_results[0]["error"] == code
    assert org.used == 0
    return reply


@pytest.mark.parametrize(("answer", "code"), FAILURES.values(), ids=FAILURES)
def test_failure_has_its_notice_costs_nothing_and_lets_the_reply_finish(org, model, brave, answer, code):
    brave.otherwise = answer

    assert_failed_gently(org, model, code)
    assert len(brave.requests) == 1


def test_without_a_key_nothing_is_sent(org, model, brave, settings):
    settings.BRAVE_API_KEY = ""

    assert_failed_gently(org, model, "not_configured")
    assert brave.requests == []


def test_provider_out_of_reach(org, model, settings, dead_url):
    settings.BRAVE_BASE_URL = dead_url

    assert_failed_gently(org, model, "provider_error")


def test_provider_that_never_answers(org, model, brave, monkeypatch):
    monkeypatch.setattr("websearch.search.DEADLINE", 0.2)
    brave.otherwise = lambda _: asyncio.sleep(60)

    assert_failed_gently(org, model, "timeout")


def test_endless_rate_limit_is_tried_a_bounded_number_of_times(org, model, brave, monkeypatch):
    monkeypatch.setattr("websearch.providers.http.CallSpacer.hold", lambda *_: None)
    brave.otherwise = lambda _: error(429, "RATE_LIMITED")

    assert_failed_gently(org, model, "rate_limited")
    assert len(brave.requests) == 5


def test_f9_no_web_key_means_nothing_found(org, member, model, brave):
    brave.will(web.json_response({"type": "search"}))

    reply = member.ask()

    assert (reply["status"], reply["sources"], reply["notices"]) == ("done", [], [])
    assert model.tool_results[0]["results"] == []
    assert model.tool_results[0]["note"] == "Nothing was found."


def test_f10_three_searches_pass_a_limit_of_one_a_second(org, member, model, brave):
    calls = [0]

    def one_a_second(body):
        calls.append(time.monotonic())
        return error(429, "RATE_LIMITED") if calls[-1] - calls[-2] < 1 else [f"{body['q']}.example/"]

    brave.otherwise = one_a_second
    model.will([search("a"), search("b"), search("c")])

    assert codes(member.ask()) == []
    assert [each["results"][0]["site"][0] for each in model.tool_results] == ["a", "b", "c"]
    assert org.used == 3


@pytest.mark.parametrize(
    "query", ["seventeen " * 45, "茶" * 450, "a " * 60], ids=["words", "one word", "many"]
)
def test_f11_long_query_is_shortened_to_fit(member, model, brave, query):
    model.will(search(query))

    assert cited(member.ask()) == ["a.example/tea"]
    sent = brave.requests[0]["q"]
    assert query.startswith(sent) and len(sent) <= 400 and len(sent.split()) <= 50


def test_f12_html_refusal_is_a_failure_whose_cause_an_admin_sees(org, model, brave):
    brave.will(web.Response(status=403, text="<h1>Verboten</h1>", content_type="text/html"))

    reply = assert_failed_gently(org, model, "provider_error")

    assert "Verboten" not in json.dumps([reply, model.requests])
    assert "HTTP 403" in org.admin.pages().get("/admin/").text


def test_f14_nul_in_a_result_is_dropped_and_the_reply_is_saved(member, model, brave):
    brave.will([page("a.example/\x00", "Price\x00list\ud800", "Price\x00list&#0;")])
    model.will(search("pri\x00ce"), "Price\x00list [1].")

    reply = member.ask()

    assert (reply["text"], reply["sources"][0]["title"]) == ("Pricelist [1].", "Pricelist")
    assert member.ok("GET", f"replies/{reply['id']}/") == reply


def test_result_reaches_the_agent_as_plain_text(member, model, brave):
    text = "<strong>Tea</strong> isn&#x27;t a List<String>"
    brave.will([page("A.example/x", "T &amp; C", text, age="4 days ago", extra_snippets=["More.", None])])

    member.ask()

    result = model.tool_results[0]["results"][0]
    assert (result["title"], result["site"], result["age"]) == ("T & C", "a.example", "4 days ago")
    assert result["passages"] == ["Tea isn't a List<String>", "More."]


def test_models_options_become_braves(member, model, brave):
    model.will(search(topic="news", time_range="week", max_results="1"))

    member.ask()

    assert (brave.requests[0]["freshness"], brave.requests[0]["result_filter"]) == ("pw", ["web", "news"])
    assert len(model.tool_results[0]["results"]) == 1


def test_plan_without_extra_snippets_is_asked_again_without(org, member, brave):
    brave.will(error(400, "OPTION_NOT_IN_PLAN"))

    assert cited(member.ask()) == ["a.example/tea"]
    assert ([each["extra_snippets"] for each in brave.requests], org.used) == ([True, False], 1)


def test_direct_search_reports_a_failure_by_its_code(member, brave):
    brave.will(error(429, "QUOTA_LIMITED"))

    response = member.request("POST", "search/", query="tea")

    assert (response.status_code, response.json()["code"]) == (502, "provider_quota")


@pytest.fixture
def recorded(shared_data):
    return lambda name: json.loads((shared_data / f"recorded/brave/{name}.json").read_text())


@pytest.mark.shared_data
@pytest.mark.parametrize("name", ["web_basic", "web_infobox", "web_extra_snippets", "news_endpoint"])
def test_recorded_results_are_all_read(recorded, name):
    body = recorded(name)
    results = body.get("web", body)["results"]

    hits = read_answer(ProviderResponse(200, {}, body))

    assert [(hit.url, hit.age) for hit in hits] == [(each["url"], each.get("age", "")) for each in results]
    for hit, result in zip(hits, results, strict=True):
        assert hit.title and hit.passages
        assert len(hit.passages) > 1 or len(result.get("extra_snippets", [])) < 2
        assert not re.search(r"</?strong>|&#x27;|&quot;|&amp;", " ".join([hit.title, *hit.passages]))


@pytest.mark.shared_data
def test_recorded_bad_key(org, model, brave, recorded):
    brave.will(web.json_response(recorded("error_422_invalid_key"), status=422))

    assert_failed_gently(org, model, "invalid_key")


@pytest.mark.shared_data
def test_recorded_rate_limit_is_waited_out(org, member, brave, recorded):
    brave.will(web.json_response(recorded("error_429_rate_limited"), status=429))

    assert (cited(member.ask()), org.used) == (["a.example/tea"], 1)
