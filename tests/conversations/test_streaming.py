import json
from datetime import timedelta

import pytest
from django.utils import timezone

from conversations.engine.feeds import feeds
from conversations.models import Reply
from tests.fakes.model import search
from tests.people import cited, codes, eventually

pytestmark = pytest.mark.every_api


def text_of(events):
    return "".join(data["text"] for _, kind, data in events if kind == "delta")


@pytest.fixture
def paused(member, model, gate):
    """A reply that has searched, has written "One." and waits at the gate."""
    model.will(search(), ["One. ", gate, "Two. ", "Three [1]."])
    reply_id = member.send()
    member.first_text(reply_id)
    return reply_id


def test_f19_reply_goes_on_after_its_reader_leaves(member, brave, paused, gate):
    assert member.first_text(paused)[1] == "One."
    gate.set()

    reply = member.wait(paused)

    assert (reply["text"], cited(reply)) == ("One. Two. Three [1].", ["a.example/tea"])
    assert ([step["status"] for step in reply["activity"]], len(brave.requests)) == (["succeeded"], 1)


@pytest.mark.parametrize("events_are_gone", [False, True])
def test_stream_resumes_from_any_event(member, paused, gate, monkeypatch, events_are_gone):
    gate.set()
    events = list(member.events(paused))
    if events_are_gone:
        monkeypatch.setattr(feeds, "local", {})

    assert [id for id, _, _ in events] == sorted({id for id, _, _ in events})
    for seen, (last_id, _, _) in enumerate(events, 1):
        rest = list(member.events(paused, after=last_id))
        assert (text_of(events[:seen] + rest), rest[-1][1]) == ("One. Two. Three [1].", "done")


def test_nonsense_event_id_starts_from_the_beginning(member):
    assert text_of(member.events(member.send(), after="abc")) == "Tea is a drink [1]."


def test_finished_block_is_sent_as_html(member, model, gate):
    model.will(["**One**\n\nTwo", gate])

    block = next(data for _, kind, data in member.events(member.send()) if kind == "block")

    assert (block["html"], block["open"]) == ("<p><strong>One</strong></p>\n", "Two")


def test_stop_keeps_the_text_so_far(member, paused):
    stopped = member.ok("POST", f"replies/{paused}/stop/")

    assert (stopped["status"], stopped["text"]) == ("stopped", "One.")
    assert member.wait(paused) == stopped


def test_stop_leaves_a_finished_reply_as_it_is(member):
    reply = member.ask()

    assert member.ok("POST", f"replies/{reply['id']}/stop/") == reply


def test_retry_waits_for_the_running_reply(member, paused):
    assert member.request("POST", f"replies/{paused}/retry/").status_code == 409


def test_retry_answers_again_without_showing_the_model_its_first_attempt(member, model, paused):
    member.ok("POST", f"replies/{paused}/stop/")

    again = member.wait(member.ok("POST", f"replies/{paused}/retry/")["reply"])

    assert (again["status"], again["text"]) == ("done", "Tea is a drink [1].")
    assert "One." not in json.dumps(model.requests[-1])
    assert member.ok("GET", f"replies/{paused}/")["text"] == "One."


@pytest.mark.parametrize(
    "ending", [b"", b'data: {"error": {"message": "x"}}\n\ndata: [DONE]\n\n', b'data: {"cho']
)
def test_stream_that_is_cut_fails_and_keeps_its_text(member, model, ending):
    model.will(search(), ["Tea is [2] a dri", ending])

    reply = member.ask()

    assert (reply["status"], codes(reply)) == ("failed", ["model_error"])
    assert (reply["text"], cited(reply)) == ("Tea is [1] a dri", ["b.example/tea"])


def test_reply_whose_lease_ran_out_has_failed_and_can_be_retried(org, member):
    message = member.ok("POST", f"conversations/{member.conversation()}/messages/", text="Tea?", agent=None)
    with org.scope():
        orphan = Reply.objects.create(
            org=org.row,
            message_id=message["id"],
            handle="researcher",
            text="Half",
            activity=[{"tool": "web_search", "status": "running"}],
            lease_until=timezone.now() - timedelta(seconds=1),
        )

    reply = member.wait(orphan.id)

    assert (reply["status"], reply["html"], codes(reply)) == ("failed", "<p>Half</p>\n", ["model_error"])
    assert reply["activity"][0]["status"] == "stopped"
    assert member.wait(member.ok("POST", f"replies/{orphan.id}/retry/")["reply"])["status"] == "done"


def test_text_is_saved_while_the_reply_runs(member, paused):
    eventually(lambda: member.ok("GET", f"replies/{paused}/")["text"])

    reply = member.ok("GET", f"replies/{paused}/")
    assert (reply["status"], reply["text"]) == ("running", "One.")


def test_writer_that_lost_its_reply_does_not_overwrite_it(org, member, paused, gate):
    with org.scope():
        Reply.objects.filter(id=paused).update(status="failed")
    gate.set()

    *_, (_, _, reply) = member.events(paused)

    assert reply["status"] == "failed" and "Three" not in reply["text"]


def test_deleting_the_conversation_ends_its_stream(member, paused):
    events = member.events(paused)
    next(events)

    member.ok("DELETE", f"conversations/{member.ok('GET', 'conversations/')['results'][0]['id']}/")

    assert list(events)[-1][2]["status"] == "stopped"
    assert member.request("GET", f"replies/{paused}/").status_code == 404
