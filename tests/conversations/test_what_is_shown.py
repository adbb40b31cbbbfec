"""Sources, dates, links and counts say what is so now."""

from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from billing.actions import set_cap
from conversations.models import Reply
from tests.admin_pages import words
from tests.fakes.brave import page
from tests.fakes.model import refusal, search, verdicts
from tests.people import http
from tests.projects.helpers import with_clerk, write
from websearch.ages import age_as_date


@pytest.mark.parametrize("change", ["removed", "edited", "renamed"])
def test_b4_only_knowledge_that_exists_now_can_be_cited_again(agent, model, change):
    entry, conversation = agent.teach("Refunds", "Refunds take 14 days."), agent.author.conversation()
    model.will("They take 14 days [cite:1].", "As I said, 14 days [cite:1].")
    agent.ask("Refunds?", conversation)
    if change == "removed":
        agent.author.ok("DELETE", f"agents/support/knowledge/{entry['id']}/")
    else:
        text = "Returns take 30 days." if change == "edited" else "Refunds take 14 days."
        agent.submit(f"knowledge/{entry['id']}/", title="Returns", text=text)

    reply = agent.ask("Sure?", conversation)

    assert bool(reply["sources"]) == bool(reply["claims"]) == (change == "renamed")


@pytest.mark.parametrize("is_first", [True, False])
def test_b5_a_typed_address_on_a_blocked_site_is_no_link(org, member, model, is_first):
    org.configure(blocked_domains=["bad.example"])
    text, conversation = "See https://bad.example/x and https://good.example/y", member.conversation()
    if not is_first:
        member.send(text, conversation, agent=None)
    model.will(f"{text} or [this](https://bad.example/x)")

    html = member.ask(text if is_first else "Well?", conversation)["html"]

    assert 'href="https://good.example/y"' in html and 'href="https://bad' not in html


def test_b6_an_old_replys_source_shows_a_date(org, member, brave):
    brave.will([page("a.example/tea", age="2 days ago")])
    conversation = member.conversation()
    member.ask(conversation=conversation)
    with org.scope():
        Reply.objects.update(created_at=datetime(2026, 3, 10, tzinfo=ZoneInfo("UTC")))

    shown = words(member.pages().get(f"/c/{conversation}/"))

    assert "March 8, 2026" in shown and "days ago" not in shown


@pytest.mark.parametrize(
    ("age", "shown"),
    [
        ("3 hours ago", "March 10, 2026"),
        ("a week ago", "About March 3, 2026"),
        ("2 months ago", "About January 2026"),
        ("1 year ago", "About 2025"),
        ("May 1, 2020", "May 1, 2020"),
    ],
)
def test_b6_a_date_is_no_more_exact_than_the_age(age, shown):
    assert age_as_date(age, date(2026, 3, 10)) == shown


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "Pacific/Pago_Pago", "../nowhere"])
def test_b10_the_model_is_told_the_persons_date(member, model, zone):
    url = f"{member.server}/api/v1/conversations/{member.conversation()}/messages/"
    sent = http.post(url, json={"text": "Hi"}, headers=member.headers | {"X-Time-Zone": zone})
    member.wait(sent.json()["reply"])

    now = datetime.now(ZoneInfo("UTC" if "nowhere" in zone else zone))
    days = {f"{each:%Y-%m-%d} ({now.tzinfo})" for each in (now, now - timedelta(minutes=1))}
    assert any(day in model.requests[-1]["messages"][0]["content"] for day in days)


def test_f1_a_reply_brings_the_searches_that_are_left(org, member):
    with org.scope():
        set_cap(actor=org.admin.member, searches=1)
    conversation = member.conversation()
    member.ask(conversation=conversation)

    assert "You have 0 web searches left" in words(member.pages().get(f"/c/{conversation}/latest/"))


def test_f3_held_replies_say_why_differ_in_the_inbox_and_are_marked_in_the_list(agent, model):
    agent.change(hold_unsupported=True)
    model.will("Tea is blue.", "Tea is cold.", "Tea is cold.")
    model.judgements, model.judge = [refusal(400, "No.")], verdicts(("none", ""))
    unchecked = agent.ask("Colour?")
    agent.ask("Warm?")

    assert "could not be checked" in unchecked["notices"][0]["detail"]
    inbox = words(agent.pages.get("/inbox/"))
    assert "Tea is blue. The check of this reply failed" in inbox and "Tea is cold. Tea is cold" in inbox
    assert "Colour? Held" in inbox


def test_f8_an_approval_that_cannot_apply_loses_its_button_and_its_badge(admin, model):
    project = with_clerk(admin)
    model.will(search(), write("a.md", "Proposed"), "It waits.")
    project.ask()
    project.put("a.md", "Written since")

    chat = admin.pages().get(f"/c/{project.conversation}/")

    assert 'data-decide="approve"' not in chat.text and "Withdrawn a.md has changed since." in words(chat)
    assert "Inbox 0" in words(chat) and admin.ok("GET", "approvals/")["results"] == []
