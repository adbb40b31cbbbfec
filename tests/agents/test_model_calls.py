"""Usage, retries, progress and causes, through a reply on each API."""

import json
import time
from email.utils import formatdate

import pytest
from aiohttp import web

from agents.llm import retries
from agents.llm.errors import Cause, server_error
from conversations.models import Reply
from tests.fakes.model import THINKING, call, refusal, search
from tests.fakes.model_apis import THOUGHT
from tests.people import codes

pytestmark = pytest.mark.every_api


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(retries, "FIRST_WAIT", 0.01)


def progress(events):
    return [data["label"] for _, kind, data in events if kind == "progress"]


def test_reasoning_goes_back_to_the_model_and_nowhere_else(org, member, model, caplog):
    caplog.set_level("DEBUG")
    model.will(["Let me look.", search(), search("rice")], search(), [THINKING, "Tea [1]."])

    events = list(member.events(member.send()))

    assert events[-1][2]["text"] == "Let me look.\n\nTea [1]."
    assert json.dumps(model.bodies[-1]).count(THOUGHT) == 2
    with org.scope():
        kept = str([events, Reply.objects.values().get(), caplog.text])
    assert THOUGHT not in kept and "signature-" not in kept


def test_usage_is_summed_over_steps_and_helpers(admin, model, settings):
    settings.LLM_MODELS = ["small"]
    admin.ok("POST", "agents/", handle="aide", name="Aide", model="small")
    admin.ok("POST", "agents/", handle="boss", name="Boss", helpers=["aide"])
    model.usage = lambda _: (1000, 600, 7)
    model.will(call("ask_agent", handle="aide", question="Tea?"), "Yes.", "Yes.")

    reply = admin.ask("@boss tea?")

    assert [request["model"] for request in model.requests] == ["fake", "small", "fake"]
    assert reply["model"] == "fake"
    assert reply["usage"] == {"input_tokens": 3000, "cached_tokens": 1800, "output_tokens": 21}
    assert admin.ok("GET", f"replies/{reply['id']}/") == reply


def test_usage_is_estimated_where_the_server_reports_none(member, model):
    model.usage = None
    model.will("word " * 400)

    usage = member.ask("@assistant " + "word " * 4000)["usage"]

    assert 5000 < usage["input_tokens"] < 5500 and usage["output_tokens"] == 500


def test_stopped_reply_counts_what_it_used(member, model, gate):
    model.will(["word " * 400, gate])
    reply_id = member.send()
    member.first_text(reply_id)

    usage = member.ok("POST", f"replies/{reply_id}/stop/")["usage"]

    assert usage["input_tokens"] > 100 and usage["output_tokens"] == 500


def test_thinking_is_told_until_the_text_begins(member, model, gate):
    model.will([THINKING, gate, "Yes."])
    events = member.events(member.send())

    assert next(data for _, kind, data in events if kind == "progress") == {"label": "The model is thinking"}
    gate.set()
    assert progress(events) == [""]


@pytest.mark.parametrize("status", [408, 409, 429, 500, 503, 529])
def test_passing_failure_is_tried_again_and_the_wait_is_told(member, model, status):
    model.will(refusal(status, "Not now."), refusal(status, "Not now."), "Hello.")

    events = list(member.events(member.send()))

    assert (events[-1][2]["text"], progress(events)) == ("Hello.", ["Waiting for the model", ""])
    assert model.bodies[0] == model.bodies[2]


def test_retry_waits_as_long_as_it_is_asked_to(member, model):
    times = []

    def answer(body):
        times.append(time.monotonic())
        return "Hello." if times[1:] else refusal(429, "Slow down.", {"Retry-After": "0.4"})

    model.otherwise = answer

    assert member.ask()["text"] == "Hello." and times[1] - times[0] >= 0.39


@pytest.mark.chat_only
@pytest.mark.parametrize(
    ("status", "headers", "wait"),
    [
        (429, {"retry-after": "7"}, 7),
        (429, {"retry-after": "7", "retry-after-ms": "1500"}, 1.5),
        (503, {"retry-after": formatdate(1_900_000_030, usegmt=True)}, 30),
        (429, {"retry-after": "121"}, None),
        (500, {"x-should-retry": "false"}, None),
        (400, {"x-should-retry": "true", "retry-after": "1"}, 1),
        (400, {"retry-after": "1"}, None),
        *((429, {"retry-after": odd}, pytest.approx(0.01, abs=0.003)) for odd in ("soon", "-1", "nan")),
    ],
)
def test_the_servers_hints_are_obeyed(time_machine, status, headers, wait):
    time_machine.move_to(1_900_000_000, tick=False)

    assert retries.wait_before_retry(server_error("", status, headers), 0) == wait


@pytest.mark.parametrize(
    ("status", "error", "cause", "requests"),
    [
        (401, {"message": "Wrong key"}, Cause.BAD_KEY, 1),
        (429, {"message": "Quota", "code": "insufficient_quota"}, Cause.NO_CREDIT, 1),
        (429, {"message": "Limit", "code": "project_spend_limit_exceeded"}, Cause.NO_CREDIT, 1),
        (400, {"message": "You have reached your specified API usage limits"}, Cause.NO_CREDIT, 1),
        (403, {"message": "Access denied due to firewall rules"}, Cause.FORBIDDEN, 1),
        (200, {"message": "Unexpected endpoint"}, Cause.WRONG_ADDRESS, 1),
        (402, {"message": "Insufficient Balance"}, Cause.NO_CREDIT, 1),
        (429, {"message": "Too many tokens for the context window a minute"}, Cause.RATE_LIMITED, 3),
        (404, {"message": "model 'llama9' not found"}, Cause.UNKNOWN_MODEL, 1),
        (404, {"message": "404 page not found"}, Cause.WRONG_ADDRESS, 1),
        (400, {"message": "gemma does not support tools"}, Cause.NO_TOOLS, 1),
        (500, {"message": "tools param requires --jinja flag"}, Cause.NO_TOOLS, 1),
        (400, {"message": "Flagged", "code": "content_filter"}, Cause.CONTENT_FILTER, 1),
        (500, {"message": "Oops"}, Cause.OVERLOADED, 3),
        (308, {"message": "Moved"}, Cause.WRONG_ADDRESS, 1),
        (400, {"message": "Something new"}, Cause.OTHER, 1),
    ],
)
def test_refusal_names_its_cause_and_never_the_servers_words(
    member, model, caplog, status, error, cause, requests
):
    caplog.set_level("INFO")
    quoting = error | {"message": f"{error['message']}: sk-secret, my query"}
    model.otherwise = lambda _: refusal(status, param="input[0].content", type="my query", **quoting)

    reply = member.ask("@researcher " + "word " * 1000)

    assert (reply["status"], reply["notices"]) == (
        "failed",
        [{"code": "model_error", "detail": cause.message}],
    )
    assert len(model.requests) == requests and reply["usage"]["input_tokens"] == 0
    assert f"status={status}" in caplog.text and "param=input[0].content" in caplog.text
    assert error.get("code", "") in caplog.text and cause.advice in caplog.text
    assert "sk-secret" not in caplog.text and "my query" not in caplog.text


def test_web_page_at_the_models_address_is_no_model(member, model):
    model.will(web.Response(text="<h1>Welcome</h1>", content_type="text/html"))

    assert member.ask()["notices"][0]["detail"] == Cause.WRONG_ADDRESS.message


def test_model_out_of_reach_is_not_replaced_by_quoting(member, brave, settings, dead_url):
    settings.LLM_BASE_URL = dead_url

    reply = member.ask()

    assert (reply["notices"][0]["detail"], reply["text"], brave.requests) == (
        Cause.UNREACHABLE.message,
        "",
        [],
    )


def test_silence_ends_at_the_timeout_and_is_not_retried(member, model, settings, gate):
    settings.LLM_TIMEOUT_SECONDS = 0.3
    model.will(["One.", gate])

    reply = member.ask()

    assert (reply["text"], reply["notices"][0]["detail"], len(model.requests)) == (
        "One.",
        Cause.SILENT.message,
        1,
    )


def test_current_openai_model_has_tools_only_on_the_right_api(member, settings, api):
    settings.LLM_MODEL = "gpt-5.6-terra"

    notices = [notice["detail"] for notice in member.ask()["notices"]]

    assert notices == ([Cause.NEEDS_RESPONSES_API.message] if api == "chat" else [])


@pytest.mark.chat_only
def test_server_that_refuses_stream_options_is_asked_without(member, model):
    model.will(web.json_response({"detail": [{"loc": ["body", "stream_options"]}]}, status=422))

    assert codes(member.ask()) == []
    assert ["stream_options" in body for body in model.bodies] == [True, False, False]


def test_key_and_effort_are_sent_as_each_api_takes_them(member, model, settings, api):
    member.ask("@assistant hello")
    settings.LLM_API_KEY, settings.LLM_REASONING_EFFORT = "sk-key", "low"
    member.ask("@assistant hello")

    added = {name: value for name, value in model.bodies[1].items() if name not in model.bodies[0]}
    assert (
        added
        == {
            "chat": {"reasoning_effort": "low"},
            "responses": {"reasoning": {"effort": "low"}},
            "anthropic": {"output_config": {"effort": "low"}, "thinking": {"type": "adaptive"}},
        }[api]
    )
    header, value = ("x-api-key", "sk-key") if api == "anthropic" else ("Authorization", "Bearer sk-key")
    assert [each.get(header) for each in model.headers] == [None, value]


def test_caching_is_asked_for_where_it_is_opt_in(member, model, api):
    member.ask()

    assert [("cache_control" in body) for body in model.bodies] == [api == "anthropic"] * 2
    assert len({body.get("prompt_cache_key") for body in model.bodies}) == 1
