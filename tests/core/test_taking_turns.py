"""One organization's work holds up neither the event loop nor another's turn."""

import threading

import pytest

from conversations.engine import answer, draft, leases, store
from core import threads
from core.addresses import find_addresses
from core.fair_pool import FairPool
from tests.fakes.model import search
from tests.people import eventually

TABLE = "| tea | price |\n|---|---|\n" + "".join(f"| tea {n} | {n} [cite:1] |\n" for n in range(1200))


def test_an_owner_holds_only_its_share_and_waiting_owners_take_turns(gate):
    pool, order = FairPool("test", threads=2, share=1), []
    stuck = [pool.submit("a", gate.wait) for _ in range(5)]
    release = threading.Event()
    pool.submit("b", release.wait)
    jobs = [pool.submit(owner, lambda owner=owner: order.append(owner)) for owner in "bbbcc"]

    release.set()

    assert [job.result(10) for job in jobs] == [None] * 5 and "".join(order) == "bcbcb"
    assert [job.running() for job in stuck] == [True, False, False, False, False]


@pytest.mark.parametrize(
    ("text", "address"),
    [
        ("(see http://a.example/x_(y)).", "http://a.example/x_(y)"),
        ("[http://a.example/?a[]=1&b[]],", "http://a.example/?a[]=1&b[]"),
        ("http://a.example/" + ")" * 50_000, "http://a.example/"),
    ],
    ids=["round", "square", "many"],
)
def test_an_address_keeps_the_brackets_that_it_opened(text, address):
    assert [found for _, found in find_addresses(text)] == [address]


@pytest.fixture
def stall(monkeypatch, gate):
    """Makes a function wait at the gate when it is given much text. Returns the event that says so."""

    def wrap(module, name):
        original, is_stalled = getattr(module, name), threading.Event()

        def stalled(text, *args):
            if len(str(text)) > 10_000:
                is_stalled.set()
                gate.wait()
            return original(text, *args)

        monkeypatch.setattr(module, name, stalled)
        return is_stalled

    return wrap


@pytest.mark.parametrize(
    ("module", "name"), [(answer, "addresses_in"), (draft, "render"), (draft, "claims_of")]
)
def test_e1_e2_work_on_a_long_text_leaves_the_event_loop(member, new_org, model, stall, gate, module, name):
    neighbour, is_stalled = new_org().admin, stall(module, name)
    steps = [search(), f"{TABLE}\nDone."]
    model.otherwise = lambda body: "Hi." if body["messages"][-1]["content"] == "Hello" else steps.pop(0)
    reply = member.send("@researcher " + "http://a.example/x " * 1000)
    assert is_stalled.wait(20)

    assert neighbour.ask("Hello")["text"] == "Hi."
    gate.set()
    assert member.wait(reply)["status"] == "done"


def test_e2_a_page_holds_fewer_messages_when_their_replies_are_long(member, model):
    conversation = member.conversation()
    for _ in range(4):
        model.will(search(), TABLE)
        member.ask(conversation=conversation)

    page = member.pages().get(f"/c/{conversation}/").text

    assert page.count('class="exchange"') == 2 and "Show earlier messages" in page


def test_e3_leases_are_renewed_while_the_database_threads_are_busy(org, member, model, gate, monkeypatch):
    renewed, renew = [], store.renew_leases
    monkeypatch.setattr(leases, "RENEW_SECONDS", 0.05)
    monkeypatch.setattr(store, "renew_leases", lambda ids: renewed.append(ids) or renew(ids))
    model.will(["First.", gate])
    reply = member.send("Hello")
    member.first_text(reply)

    for owner in range(8):
        threads._DATABASE.submit(owner, gate.wait)
    renewed.clear()

    assert reply in str(eventually(lambda: renewed))
