"""Hands this process's room for steps to the organizations that wait, in turn.

A step waits for the network nearly all of its time. So it runs on the event loop, like any reply, and does
not hold a thread or a Celery process.
"""

import asyncio
import logging
import threading
import time
from collections import Counter
from dataclasses import dataclass
from itertools import starmap
from uuid import UUID

from django.conf import settings
from django.db.models import Count, Q
from django.utils import timezone
from django_scopes import scope

from conversations.engine.context import MessageContext
from conversations.engine.runner import runner
from conversations.models import Check, Reply, Status
from core import threads
from core.bus import bus
from core.fair_pool import FairPool
from core.logs import describe_error
from research.models import Step
from research.running import steps

log = logging.getLogger(__name__)

# While any step is unfinished, so that those of a process that has died are taken up.
LOOK_AGAIN_SECONDS = 3
# Each organization's, across the installation, so that there is room when another starts.
STEPS_AN_ORG = 2 * steps.STEPS_AT_ONCE


@dataclass(slots=True)
class Queue:
    """The unfinished steps of one study or watch."""

    org: UUID
    study: UUID | None
    watch: UUID | None
    role: str
    waiting: int
    running: int

    @property
    def is_awaited(self) -> bool:
        """Someone may be looking at the page, with nothing else to see."""
        return self.role in (Step.Role.PLAN, Step.Role.RESULT)


class Scheduler:
    def __init__(self) -> None:
        self.running: set[UUID] = set()
        self._thread = FairPool("steps", threads=1, share=1)
        self._is_woken = threading.Event()
        self._last_turn: dict[UUID, float] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._timer: asyncio.TimerHandle | None = None

    def wake(self) -> None:
        """Thread-safe."""
        if bus.is_running and not self._is_woken.is_set():
            self._is_woken.set()
            threads.start(self._thread, None, self._look)

    def _look(self) -> None:
        self._is_woken.clear()
        is_idle = False
        try:
            _settle_ended()
            queues = _queues()
            is_idle = not queues
            self._take_turns(queues)
        except Exception as error:
            log.error("Waiting steps could not be started: %s", describe_error(error))
        if bus.is_running:
            bus.soon(self._look_again, is_idle)

    def _look_again(self, is_idle: bool) -> None:
        if self._timer:
            self._timer.cancel()
        if not is_idle:
            self._timer = asyncio.get_running_loop().call_later(LOOK_AGAIN_SECONDS, self.wake)

    def _take_turns(self, queues: list[Queue]) -> None:
        held = Counter[UUID]()
        for queue in queues:
            held[queue.org] += queue.running

        def may_begin(queue: Queue) -> bool:
            has_room = queue.is_awaited or held[queue.org] < STEPS_AN_ORG
            return bool(queue.waiting and has_room and queue.running < steps.STEPS_AT_ONCE)

        def place(queue: Queue) -> tuple[int, float, bool, int]:
            return held[queue.org], self._last_turn.get(queue.org, 0), not queue.is_awaited, queue.running

        while len(self.running) < settings.MAX_RUNNING_STEPS and not runner.is_stopping:
            if not (ready := list(filter(may_begin, queues))):
                return
            queue = min(ready, key=place)
            if self._begin(queue):
                queue.waiting, queue.running = queue.waiting - 1, queue.running + 1
                held[queue.org] += 1
                self._last_turn[queue.org] = time.monotonic()
            else:
                queue.waiting = 0

    def _begin(self, queue: Queue) -> bool:
        try:
            with scope(org=queue.org):
                begun = steps.begin_next(queue.study, queue.watch)
        except Exception as error:  # One study's fault must not hold up the others.
            log.error("A step could not be started: %s", describe_error(error))
            return False
        if begun:
            self.running.add(begun[1].id)
            bus.soon(self._start, *begun)
        return bool(begun)

    def _start(self, context: MessageContext, reply: Reply) -> None:
        def on_end(task: asyncio.Task[None]) -> None:
            self._tasks.discard(task)
            self.running.discard(reply.id)
            self.wake()

        task = asyncio.create_task(runner.run(context, reply))
        self._tasks.add(task)
        task.add_done_callback(on_end)


def _settle_ended() -> None:
    is_at_work = Q(reply__status=Status.RUNNING) | Q(reply__check_status=Check.PENDING)
    with scope(org=None):
        running = Step.objects.filter(status=Step.Status.RUNNING)
        ended = running.exclude(is_at_work & Q(reply__lease_until__gte=timezone.now()))
        found = list(ended.values_list("org", "id", "study", "watch"))
    for org_id, *ids in found:
        try:
            with scope(org=org_id):
                steps.settle(*ids)
        except Exception as error:
            log.error("A step could not be settled: %s", describe_error(error))


def _queues() -> list[Queue]:
    counts = {status.value: Count("id", filter=Q(status=status)) for status in Step.ACTIVE}
    with scope(org=None):
        rows = Step.objects.filter(status__in=Step.ACTIVE).values_list("org", "study", "watch", "role")
        return list(starmap(Queue, rows.annotate(**counts).order_by()))


scheduler = Scheduler()
