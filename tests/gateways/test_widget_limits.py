"""Visitors are strangers: what they cannot reach, learn or spend."""

import re
from collections import Counter
from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from billing.models import Tally
from conversations.models import Message
from tests.admin_pages import words
from tests.authoring import Authored
from tests.fakes import mcp_server
from tests.fakes.brave import error
from tests.fakes.model import call, offered, search
from tests.projects.helpers import Project, ask_agent, at_once, read
from tests.visitors import Published

crm = mcp_server.crm


@pytest.fixture
def widget(agent):
    return Published(agent)


def all_at_once(visitors):
    """How each message was answered, once every reply has ended."""
    sent = at_once(*(visitor.send for visitor in visitors))
    for visitor, response in zip(visitors, sent, strict=True):
        if response.status_code == 202:
            visitor.get(f"{visitor.reply}events/")
    return Counter(response.status_code for response in sent)


def test_one_visitors_limit_is_exact_across_chats_and_spares_others(widget):
    widget.publish(visitor_messages=3, daily_messages=4)

    assert all_at_once([widget.visitor("192.0.2.1") for _ in range(10)]) == {202: 3, 429: 7}
    assert all_at_once([widget.visitor("192.0.2.2")]) == {202: 1}


def test_household_on_ipv6_is_one_visitor_whose_address_is_not_kept(widget):
    widget.publish(visitor_messages=1)
    widget.visitor("2001:db8::1").ask()

    assert widget.visitor("2001:db8::2").send().json() == {"detail": "I can't take any more messages today."}
    with widget.org.scope():
        assert not Tally.objects.filter(key__contains="2001:").exists()


def test_agents_daily_messages_are_exact(widget):
    widget.publish(daily_messages=4)

    assert all_at_once([widget.visitor() for _ in range(12)]) == {202: 4, 429: 8}
    with widget.org.scope():
        assert Message.objects.count() == 4


@pytest.mark.parametrize(("typed", "searches"), [(2, 2), ("", 3)], ids=["set", "one per cent"])
def test_daily_searches_are_exact_and_leave_members_the_month(widget, brave, member, typed, searches):
    widget.org.set_plan(allowance=300)
    widget.publish(daily_searches=typed)

    assert all_at_once([widget.visitor() for _ in range(8)]) == {202: 8}
    assert len(brave.requests) == widget.org.used == searches
    assert member.ask()["sources"]


def test_failed_search_is_given_back_to_the_day(widget, brave):
    widget.publish(daily_searches=1)
    brave.will(error(422, "SUBSCRIPTION_TOKEN_INVALID"))

    assert "From the web" not in widget.visitor().ask().words
    assert "From the web" in widget.visitor().ask().words


def test_limits_start_again_the_next_day(widget):
    widget.publish(visitor_messages=1, daily_messages=1, daily_searches=1)
    visitor = widget.visitor()
    visitor.ask()
    assert visitor.send().status_code == 429

    with time_machine.travel(timezone.now() + timedelta(days=1)):
        assert visitor.ask().words.count("From the web") == 2


@pytest.mark.parametrize("allowed", [1, 3])
def test_reply_makes_one_search_unless_raised_and_helpers_share_it(widget, org, model, brave, allowed):
    Authored(org, "scout", skills=["web_search"])
    widget.agent.change(helpers=["scout"])
    widget.publish(searches_a_reply=allowed)
    model.will([search("a"), search("b")], ask_agent("scout"), [search("c"), search("d")], "Found.", "Done.")
    widget.visitor().ask()

    assert len(brave.requests) == allowed


def test_reply_counts_as_one_message_with_or_without_a_search(widget, model, admin):
    widget.publish(searches_a_reply=2)
    model.will("Hello.", [search("a"), search("b")], "Tea [1].")
    visitor = widget.visitor()
    visitor.ask()
    visitor.ask()

    assert "2 messages from visitors" in widget.agent.page("publish/")
    assert words(admin.pages().get("/admin/")).count("@support 2") == 2  # Searches, and messages.


def test_neither_agent_nor_helper_has_files_or_unpublished_tools(widget, org, admin, model, crm):
    mcp_server.connect(admin, crm)
    Authored(org, "clerk", skills=["files"], integrations=["crm"])
    widget.agent.change(skills=["files"], helpers=["clerk"], integrations=["crm"])
    Project(admin, agents=["support", "clerk"]).put("plan.md", "The zeppelin plan")
    widget.publish(tools=["crm__lookup"])
    tries = [read("plan.md"), call("crm__create", name="Eve"), call("crm__lookup", name="Ada")]
    model.will(tries, ask_agent("clerk"), tries, "Nothing.", "Done.")
    widget.visitor().ask()

    assert offered(model.requests[0]) == ["ask_agent", "crm__lookup"]
    assert offered(model.requests[2]) == ["crm__lookup"]
    assert crm.calls == [("lookup", "Ada")] * 2
    assert "zeppelin" not in str(model.requests)


def test_after_the_web_only_a_read_only_tool_runs_and_nothing_waits(widget, admin, model, crm):
    mcp_server.connect(admin, crm)
    widget.agent.change(integrations=["crm"])
    widget.publish(tools=["crm__lookup", "crm__create"])
    visitor = widget.visitor()
    visitor.ask()
    model.will([call("crm__create", name="Eve"), call("crm__lookup", name="Ada")], "Done.")
    visitor.ask()

    assert crm.calls == [("lookup", "Ada")]
    assert "held" not in str(model.tool_results)


def test_mention_reaches_no_other_agent(widget, org, model):
    Authored(org, "payroll", instructions="Salaries are in the blue folder.")
    widget.visitor().ask("@payroll hello")

    assert "blue folder" not in str(model.requests)


@pytest.fixture(params=["off", "plan", "month", "key", "no key"])
def cannot_search(request, widget, org, settings):
    cause = request.param
    widget.agent.change(helpers=["researcher"])
    match cause:
        case "off":
            org.configure(enabled=False)
        case "plan":
            org.set_plan("free")
        case "month":
            org.set_plan(allowance=0)
        case _:
            settings.BRAVE_API_KEY = "wrong" if cause == "key" else ""


@pytest.mark.parametrize("step", [search(), ask_agent("researcher")], ids=["itself", "helper"])
def test_visitor_is_shown_no_plan_or_key_details(widget, model, cannot_search, step):
    model.will(step)
    visitor = widget.visitor()

    assert visitor.ask().words == "What is tea? Tea is a drink. I couldn't look that up."
    assert not re.search("plan|key|admin|month|Brave", visitor.stream)


def test_model_is_told_no_plan_or_key_details_to_repeat(widget, model, cannot_search):
    widget.visitor().ask()

    assert model.tool_results == [{"error": "unavailable", "detail": "That cannot be looked up right now."}]


def test_another_site_cannot_post_a_message(widget):
    visitor = widget.visitor()
    visitor.headers["Sec-Fetch-Site"] = "cross-site"

    assert visitor.send().status_code == 403
