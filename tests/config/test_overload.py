import asyncio
import json
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from uuid import uuid4

import pytest
from aiohttp import web
from django.db import OperationalError
from prometheus_client import REGISTRY

from billing.models import Tally
from config.server import handler
from conversations import actions
from conversations.engine import slots
from conversations.models import Conversation, Message, Reply
from core.bus import bus
from core.errors import Busy
from gateways.models import Widget
from tests.people import Org, eventually, http


@pytest.fixture(autouse=True)
def quick_waits(monkeypatch):
    eventually(lambda: not slots._held)
    monkeypatch.setattr(handler, "BUSY_RETRY_DELAYS", (0.01, 0.01, 0))


@pytest.fixture
def channels(org, member, agent):
    """Each way to start a reply."""
    conversation, earlier = member.conversation(), member.ask()["id"]
    with org.scope():
        widget = Widget.objects.create(org=org.row, agent=agent.row, published=True, origins=[org.server])
    chat = {"model": "assistant", "messages": [{"role": "user", "content": "Tea?"}]}
    url = f"{org.server}/v1/chat/completions"
    return {
        "message": lambda: member.request("POST", f"conversations/{conversation}/messages/", text="Tea?"),
        "retry": lambda: member.request("POST", f"replies/{earlier}/retry/"),
        "openai": lambda: http.post(url, json=chat, headers=member.headers),
        "openai stream": lambda: http.post(url, json=chat | {"stream": True}, headers=member.headers),
        "widget": lambda: http.post(f"{org.server}/widget/{widget.id}/send/", data={"text": "Tea?"}),
    }


def stored(org):
    with org.scope():
        return [
            list(model.objects.order_by("id").values()) for model in (Conversation, Message, Reply, Tally)
        ]


def all_slots_come_back():
    return eventually(lambda: not slots._held)


def test_when_full_every_channel_answers_503_and_stores_nothing(org, channels, model, gate, settings):
    settings.MAX_RUNNING_REPLIES = 1
    all_slots_come_back()
    model.will([gate, "Done."])
    other = Org(org.server).admin
    running, before = other.send("Tea?"), stored(org)

    answers = {name: send() for name, send in channels.items()}

    assert {name: (each.status_code, each.headers.get("Retry-After")) for name, each in answers.items()} == (
        dict.fromkeys(channels, (503, "5"))
    )
    assert all("busy" in each.text for each in answers.values())
    assert stored(org) == before
    gate.set()
    other.wait(running)
    for send in channels.values():
        assert all_slots_come_back() and send().is_success


def test_a_message_waits_for_room_and_counts_as_one_request(member, model, gate, settings, monkeypatch):
    def refusals():
        labels = {"route": "/api/v1/conversations/<uuid:id>/messages/", "status": "503"}
        return REGISTRY.get_sample_value("citewell_requests_total", labels)

    def send_then_make_room(**fields):
        try:
            return send(**fields)
        except Busy:
            gate.set()
            raise

    settings.MAX_RUNNING_REPLIES = 1
    model.will([gate, "Done."])
    member.send("Tea?")
    send, conversation, before = actions.send_message, member.conversation(), refusals()
    monkeypatch.setattr(actions, "send_message", send_then_make_room)
    monkeypatch.setattr(handler, "BUSY_RETRY_DELAYS", (*[0.05] * 100, 0))

    assert member.ask("More tea?", conversation)["status"] == "done"
    assert gate.is_set() and refusals() == before
    assert [
        each["text"] for each in member.ok("GET", f"conversations/{conversation}/messages/")["results"]
    ] == ["More tea?"]


def test_one_organization_cannot_starve_another(member, new_org, model, gate, settings):
    settings.MAX_RUNNING_REPLIES = 8
    model.otherwise = [gate, "Done."]
    path = f"conversations/{member.conversation()}/messages/"

    with ThreadPoolExecutor(12) as pool:
        statuses = list(pool.map(lambda _: member.request("POST", path, text="Tea?").status_code, range(12)))
    quiet = new_org().admin
    reply = quiet.send("Tea?")
    gate.set()

    assert sorted(statuses) == [202] * 6 + [503] * 6
    assert quiet.wait(reply)["status"] == "done"


def test_each_greedy_organization_leaves_room_for_the_next(settings):
    settings.MAX_RUNNING_REPLIES = 400
    for org_id in (uuid4() for _ in range(5)):
        with suppress(Busy):
            while True:
                with slots.reserve(org_id, 1):
                    pass
    held = dict(slots._held)
    for org_id, count in held.items():
        slots.release(org_id, count)

    assert list(held.values()) == [300, 75, 18, 5, 1]


def test_a_slot_comes_back_however_its_reply_ends(member, model, gate):
    model.will("Done.", web.Response(status=400), ["Half ", gate], ["Half ", gate])
    endings = [member.ask("Tea?")["status"] for _ in range(2)]
    endings.append(member.ok("POST", f"replies/{member.send('Tea?')}/stop/")["status"])
    conversation = member.conversation()
    member.send("@assistant @researcher tea?", conversation)
    member.ok("DELETE", f"conversations/{conversation}/")

    assert endings == ["done", "failed", "stopped"]
    assert all_slots_come_back()


def test_a_message_that_no_agent_answers_takes_no_slot(member):
    member.ok("POST", f"conversations/{member.conversation()}/messages/", text="A note.", agent=None)

    assert not slots._held


def test_a_slot_comes_back_when_its_message_is_not_stored(channels, monkeypatch):
    def fail(*args):
        raise OperationalError

    monkeypatch.setattr(actions, "_create_replies", fail)

    assert {send().status_code for send in channels.values()} == {500}
    assert all_slots_come_back()


def test_a_slot_comes_back_when_its_sender_is_throttled(channels, settings, monkeypatch):
    monkeypatch.setattr("orgs.throttle.count", lambda *args, **kwargs: settings.REQUESTS_PER_MINUTE + 1)

    assert {send().status_code for name, send in channels.items() if name != "widget"} == {429}
    assert all_slots_come_back()


def test_nothing_is_queued_for_a_reader_who_does_not_read(member, model, gate):
    """It is given one piece and no more. What it lacks stays in the reply's feed, which all readers share."""
    model.will(["Tea ", gate, *["and more tea. " * 50, 0.01] * 30])
    reply, pieces, reads = member.send("Tea?"), [], asyncio.Event()
    member.first_text(reply)
    headers = [(b"host", b"localhost"), (b"authorization", member.headers["Authorization"].encode())]
    scope = {"type": "http", "method": "GET", "path": f"/api/v1/replies/{reply}/events/", "headers": headers}
    incoming = asyncio.Queue()
    incoming.put_nowait({"type": "http.request"})

    async def send(message):
        if "body" in message:
            pieces.append(message["body"].decode())
            await reads.wait()  # As uvicorn does once the socket is full.

    reading = asyncio.run_coroutine_threadsafe(handler.Handler()(scope, incoming.get, send), bus._loop)
    eventually(lambda: pieces)
    gate.set()
    finished = member.wait(reply)

    assert finished["status"] == "done" and all_slots_come_back() and len(pieces) == 1
    bus.soon(reads.set)
    reading.result(10)
    deltas = re.findall(r"event: delta\ndata: (.*)", "".join(pieces))
    assert "".join(json.loads(delta)["text"] for delta in deltas) == finished["text"]
