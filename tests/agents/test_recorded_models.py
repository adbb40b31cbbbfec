"""What real services sent, replayed through a reply."""

import json
from pathlib import Path

import pytest
from aiohttp import web

from agents.llm import retries
from agents.llm.errors import Cause
from conversations.models import Reply

pytestmark = pytest.mark.shared_data

FOLDER = Path(__file__).parents[3] / "shared/data/recorded/models"
INDEX = json.loads((FOLDER / "index.json").read_text()) if FOLDER.exists() else {"streams": [], "errors": []}
CAUSES = {
    "bad_key": Cause.BAD_KEY,
    "no_credit": Cause.NO_CREDIT,
    "insufficient_quota": Cause.NO_CREDIT,
    "unknown_model": Cause.UNKNOWN_MODEL,
    "content_filter": Cause.CONTENT_FILTER,
    "refusal": Cause.CONTENT_FILTER,
    "tools_need_responses": Cause.NEEDS_RESPONSES_API,
    "context_overflow": Cause.TOO_LONG,
    "rate_limit": Cause.RATE_LIMITED,
    "overload": Cause.OVERLOADED,
    "overloaded_error": Cause.OVERLOADED,
    "unsupported_effort": Cause.BAD_EFFORT,
    "orphan_reasoning_item": Cause.BAD_REASONING,
    "reasoning_not_echoed": Cause.BAD_REASONING,
    "tool_use_failed": Cause.OTHER,
}
STREAMS = pytest.mark.parametrize("recording", INDEX["streams"], ids=lambda each: each["file"])
FOLLOWED_UP = [each for each in INDEX["streams"] if each["follow_up_request"]]


@pytest.fixture
def api(recording):
    return recording["format"]


def replay(member, model, recording, size=10**6):
    data = (FOLDER / recording["file"]).read_bytes()
    model.usage = lambda _: (1, 0, 1)
    pieces = [data[at : at + size] for at in range(0, len(data), size)]
    model.will(lambda _: web.Response(body=chunks(pieces), content_type="text/event-stream"), "Next.")
    return member.ask()


async def chunks(pieces):
    for piece in pieces:
        yield piece


@STREAMS
@pytest.mark.parametrize("size", [7, 10**6])
def test_stream_gives_its_text_calls_and_usage(org, member, model, recording, size):
    expected = recording["expected"]
    is_followed_up = bool(expected["tool_calls"]) and expected["stop"] != "max_output_tokens"

    reply = replay(member, model, recording, size)

    assert reply["text"] == "\n\n".join(filter(None, [expected["text"], is_followed_up and "Next."]))
    echoed = [call for message in model.requests[-1]["messages"] for call in message.get("tool_calls", ())]
    assert [(c["id"], c["function"]["name"], json.loads(c["function"]["arguments"])) for c in echoed] == [
        (call["id"], call["name"], call["arguments"]) for call in expected["tool_calls"] if is_followed_up
    ]
    with org.scope():
        usage = Reply.objects.get().usage
    if counts := expected["usage"]:
        assert usage == {
            "input_tokens": counts["input_tokens"] + is_followed_up,
            "cached_tokens": counts["cached_tokens"],
            "cache_write_tokens": counts["cache_write_tokens"],
            "output_tokens": counts["output_tokens"] + is_followed_up,
            "estimated": False,
        }
    notices = [notice["detail"] for notice in reply["notices"]]
    if cause := CAUSES.get(expected["error"] or expected["stop"]):
        assert notices == [cause.message]
    elif recording["file"] == "responses/refusal.sse":
        assert notices[0].startswith("The model declined: “I")
    else:
        assert (reply["status"] == "failed") == (expected["stop"] == "max_output_tokens")


def carries(ours, theirs):
    """Whether ours has every value of theirs, in its place. Some clients leave parts out."""
    if isinstance(theirs, dict):
        return all(
            json.loads(ours[key]) == (json.loads(value) or {})
            if key == "arguments"
            else carries(ours.get(key), value)
            for key, value in theirs.items()
            if key != "text" or theirs["type"] != "output_text"  # One recorder straightened the quotes.
        )
    if isinstance(theirs, list):
        return len(ours) == len(theirs) and all(map(carries, ours, theirs))
    return ours == theirs


def models_part(request):
    turns = request.get("input") or request["messages"]
    return [
        each
        for each in turns
        if each.get("role") == "assistant" or each.get("type") in ("reasoning", "function_call")
    ]


@pytest.mark.parametrize("recording", FOLLOWED_UP, ids=lambda each: each["file"])
def test_follow_up_carries_what_the_recorded_one_did(member, model, recording):
    theirs = models_part(json.loads((FOLDER / recording["follow_up_request"]).read_text()))

    reply = replay(member, model, recording)

    ours = models_part(model.bodies[1])
    assert theirs and carries(ours[-len(theirs) :], theirs)
    for reasoning in recording["expected"]["echo"]:
        assert json.dumps(reasoning) in json.dumps(ours) and reasoning not in str(reply)


@pytest.mark.parametrize("recording", INDEX["errors"], ids=lambda each: each["file"])
def test_error_gives_its_cause(member, model, monkeypatch, recording):
    monkeypatch.setattr(retries, "FIRST_WAIT", 0.01)
    body = (FOLDER / recording["file"]).read_bytes()
    model.otherwise = lambda _: web.Response(body=body, status=recording["status"])

    reply = member.ask()

    assert [notice["detail"] for notice in reply["notices"]] == [CAUSES[recording["kind"]].message]
    assert len(model.requests) == (3 if recording["kind"] in ("rate_limit", "overload") else 1)
