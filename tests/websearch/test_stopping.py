"""A search that is stopped counts only if the provider is working on it."""

import asyncio
import threading

import pytest

from billing import allowance
from billing.models import Tally
from core import threads
from core.fair_pool import FairPool
from tests.fakes.brave import error
from tests.people import eventually
from websearch import outbound
from websearch.providers import PROVIDERS
from websearch.providers.http import CallSpacer
from websearch.search import SearchContext, SearchRequest, search


def stop(member, reply_id):
    assert member.ok("POST", f"replies/{reply_id}/stop/")["status"] == "stopped"


def counted(org):
    """The month's searches, and every counter that a search or a failure has moved."""
    with org.scope():
        kinds = [Tally.DAY, Tally.AGENT, Tally.MEMBER, Tally.FAILURE]
        return org.used, set(
            Tally.objects.filter(kind__in=kinds).exclude(count=0).values_list("kind", "count")
        )


def cancel_three_times(org, *, once, then):
    """Starts a search, cancels it when `once` is set, and calls `then` to let its threads go on."""

    async def run():
        task = asyncio.create_task(search(SearchContext(org.row.id), SearchRequest("tea")))
        assert await asyncio.to_thread(once.wait, 10)
        for _ in range(3):
            task.cancel()
            await asyncio.sleep(0.01)
        then()
        await asyncio.wait(asyncio.all_tasks() - {asyncio.current_task()} | {task}, timeout=10)
        await outbound.close()
        assert task.cancelled()

    asyncio.run(run())


@pytest.fixture
def reached():
    return threading.Event()


def test_c12_a_search_stopped_while_it_waits_its_turn_is_given_back(org, member, brave, monkeypatch, reached):
    hold = CallSpacer.hold
    monkeypatch.setattr(CallSpacer, "hold", lambda *args: (hold(*args), reached.set()))
    brave.will(error(429, "RATE_LIMITED", **{"Retry-After": "10"}))
    refused = member.send()
    assert reached.wait(10)
    queued = member.send()
    eventually(lambda: org.used == 2)

    stop(member, refused)
    stop(member, queued)

    assert (counted(org), len(brave.requests)) == ((0, set()), 1)


def test_c12_a_search_stopped_after_it_was_sent_stays_counted(org, member, brave):
    brave.will(error(429, "RATE_LIMITED"), lambda _: asyncio.sleep(60))
    reply = member.send()
    eventually(lambda: len(brave.requests) == 2)

    stop(member, reply)

    assert org.used == 1


def test_c12_a_search_stopped_while_it_is_reserved_is_given_back(org, brave, monkeypatch, gate, reached):
    reserve = allowance.reserve

    def slow_reserve(*args, **options):
        reservation = reserve(*args, **options)
        reached.set()
        gate.wait(10)
        return reservation

    monkeypatch.setattr(allowance, "reserve", slow_reserve)

    cancel_three_times(org, once=reached, then=gate.set)

    assert (counted(org), brave.requests) == ((0, set()), [])


def test_c12_a_search_stopped_while_the_provider_loads_is_given_back(org, brave, monkeypatch, gate, reached):
    monkeypatch.setattr(PROVIDERS["brave"].provider, "loaded", False)
    monkeypatch.setattr("websearch.providers.brave._load_library", lambda: (reached.set(), gate.wait(10)))

    cancel_three_times(org, once=reached, then=gate.set)

    assert (counted(org), brave.requests) == ((0, set()), [])


def test_c12_a_stop_does_not_drop_a_refund_that_waits_for_a_thread(org, brave, monkeypatch, gate, reached):
    pool = FairPool("one", threads=1, share=1)
    monkeypatch.setattr(threads, "_DATABASE", pool)

    def fail_while_the_thread_is_taken(_):
        pool.submit("other", lambda: gate.wait(10))
        return error(422, "VALIDATION")

    brave.will(fail_while_the_thread_is_taken)
    monkeypatch.setattr("websearch.search.log.warning", lambda *_: reached.set())

    cancel_three_times(org, once=reached, then=gate.set)

    assert counted(org) == (0, {(Tally.FAILURE, 1)})
