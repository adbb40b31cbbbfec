from datetime import UTC, datetime

import pytest
import time_machine

from tests.fakes.model import offered, search, search_then_answer
from tests.people import codes, eventually

pytestmark = pytest.mark.every_api


def test_ten_searches_a_reply_when_asked_for_all_at_once(org, member, model, brave):
    model.will([search(f"tea {n}") for n in range(13)])

    reply = member.ask()

    assert (reply["status"], codes(reply)) == ("done", ["reply_limit"])
    assert len(brave.requests) == org.used == 10
    assert [each.get("error") for each in model.tool_results] == [None] * 10 + ["reply_limit"] * 3


def test_ten_searches_a_reply_when_asked_for_in_turn(member, model, brave):
    model.otherwise = lambda body: search() if "web_search" in offered(body) else "Enough [1]."

    reply = member.ask()

    assert (reply["text"], codes(reply), len(brave.requests)) == ("Enough [1].", ["reply_limit"], 10)
    assert all(request["tools"] == model.requests[0]["tools"] for request in model.requests)


def test_agents_that_answer_one_message_share_its_ten_searches(org, member, model, brave):
    org.admin.ok("POST", "agents/", handle="scout", name="Scout", skills=["web_search"])
    model.will([search()] * 7, "First.", [search()] * 7, "Second.")
    conversation = member.conversation()

    member.ask("@researcher @scout tea?", conversation)
    second = member.ok("GET", f"conversations/{conversation}/messages/")["results"][0]["replies"][1]

    assert (codes(member.wait(second["id"])), len(brave.requests)) == (["reply_limit"], 10)


def test_f21_last_search_of_the_month_goes_to_one_of_five(org, member, model, brave, gate):
    org.set_plan(allowance=1)
    model.otherwise = lambda body: [gate, search_then_answer(body)]
    ids = [member.send() for _ in range(5)]
    eventually(lambda: len(model.requests) == 5)

    gate.set()
    replies = [member.wait(each) for each in ids]

    assert len(brave.requests) == org.used == 1
    assert sorted(map(codes, replies)) == [[]] + [["monthly_limit"]] * 4
    assert all(reply["status"] == "done" and reply["text"] for reply in replies)


def test_f22_allowance_starts_again_at_midnight_utc(org, member, settings):
    settings.TIME_ZONE = "Pacific/Auckland"
    org.set_plan(allowance=1)

    with time_machine.travel(datetime(2030, 12, 31, 23, 59, 59, tzinfo=UTC).timestamp(), tick=False) as clock:
        member.ok("POST", "search/", query="tea")
        refused = member.request("POST", "search/", query="tea").json()
        resets_at = member.ok("GET", "usage/")["resets_at"]
        clock.shift(2)
        assert org.used == 0
        member.ok("POST", "search/", query="tea")
        assert org.used == 1

    assert refused["code"] == "monthly_limit" and "January 1 (UTC)" in refused["detail"]
    assert datetime.fromisoformat(resets_at) == datetime(2031, 1, 1, tzinfo=UTC)


def test_messages_and_searches_share_a_members_rate_limit(admin, member, settings):
    settings.REQUESTS_PER_MINUTE = 2
    path = f"conversations/{member.conversation()}/messages/"

    with time_machine.travel(datetime.now(UTC).timestamp(), tick=False) as clock:
        member.ok("POST", path, text="One", agent=None)
        member.ok("POST", "search/", query="tea")
        refused = [member.request("POST", path, text="Two"), member.request("POST", "search/", query="tea")]
        admin.ok("POST", "search/", query="tea")
        clock.shift(60)
        member.ok("POST", path, text="Three", agent=None)

    assert [(each.status_code, "Retry-After" in each.headers) for each in refused] == [(429, True)] * 2
    assert [each["text"] for each in member.ok("GET", path)["results"]] == ["One", "Three"]
