"""A thread pool that serves its callers in turn, so that one with many jobs cannot stall the others."""

import threading
from collections import Counter, deque
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")
Job = tuple[Future[Any], Callable[[], Any]]


class FairPool:
    """One owner's jobs start in order, and hold at most `share` of the threads at once."""

    def __init__(self, name: str, *, threads: int, share: int) -> None:
        self._name, self._threads = name, ThreadPoolExecutor(threads, name)
        self._free, self._share = threads, share
        self._lock = threading.Lock()
        self._running: Counter[Hashable] = Counter()
        # In the order of their turns.
        self._waiting: dict[Hashable, deque[Job]] = {}

    def submit(self, owner: Hashable, function: Callable[[], T]) -> Future[T]:
        future: Future[T] = Future()
        with self._lock:
            self._waiting.setdefault(owner, deque()).append((future, function))
            turn = self._take_turn()
        if turn:
            self._threads.submit(self._work, *turn)
        return future

    @property
    def others_running(self) -> int:
        """How many jobs are running, apart from the caller's own."""
        is_own = threading.current_thread().name.startswith(f"{self._name}_")
        with self._lock:
            return self._running.total() - is_own

    def _take_turn(self) -> tuple[Hashable, Job] | None:
        """The next job of the owner who holds the fewest threads and, of those, has waited longest."""
        if not (self._free and self._waiting):
            return None
        owner = min(self._waiting, key=self._running.__getitem__)
        if self._running[owner] >= self._share:
            return None
        jobs = self._waiting.pop(owner)
        job = jobs.popleft()
        if jobs:
            self._waiting[owner] = jobs
        self._free -= 1
        self._running[owner] += 1
        return owner, job

    def _work(self, owner: Hashable, job: Job) -> None:
        while True:
            _run(*job)
            with self._lock:
                self._free += 1
                self._running -= Counter([owner])
                turn = self._take_turn()
            if turn is None:
                return
            owner, job = turn


def _run(future: Future[T], function: Callable[[], T]) -> None:
    if future.set_running_or_notify_cancel():
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)
