"""The processes that parse documents: started at first use, replaced when they grow, ended when idle.

They are plain subprocesses, because multiprocessing refuses to start one inside a Celery worker.
Threads manage them, because a process outlives the event loops that use it.
"""

import asyncio
import json
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from multiprocessing import Pipe

from core.fair_pool import FairPool
from documents.base import DocumentText, PageMoved, UnreadableDocument

MAX_WORKERS = 3
MAX_WORKERS_PER_OWNER = 2
IDLE_SECONDS = 60
# A worker with every parser loaded has about 100 MiB.
MAX_IDLE_MEMORY = 256 * 2**20
COMMAND = [sys.executable, "-P", "-Wignore", "-m", "documents.worker_main"]


@dataclass(frozen=True, slots=True)
class ReadJob:
    owner: Hashable
    data: bytes
    hints: dict[str, str]
    seconds: float


class WorkerCrashed(UnreadableDocument):
    pass


async def read(job: ReadJob) -> DocumentText:
    pool = _pool(os.getpid())
    return await asyncio.wrap_future(pool.threads.submit(job.owner, partial(pool.read, job)))


class Worker:
    def __init__(self) -> None:
        self.last_owner: Hashable = None
        self.pipe, child_pipe = Pipe()
        # The worker parses untrusted files, so it gets none of the server's secrets.
        env = {name: value for name, value in os.environ.items() if name.startswith(("PYTHON", "LD_"))}
        with child_pipe:
            self.process = subprocess.Popen(
                [*COMMAND, str(child_pipe.fileno())],
                pass_fds=[child_pipe.fileno()],
                stdin=subprocess.DEVNULL,
                env=env | {"PYTHONPATH": os.pathsep.join(sys.path)},
            )

    def read(self, job: ReadJob) -> DocumentText:
        self.last_owner = job.owner
        kill_timer = _start_timer(job.seconds, self.process.kill)
        try:
            # The file and its text travel as plain bytes: encoding them would hold the GIL, and so the loop.
            self.pipe.send((job.hints, job.seconds))
            self.pipe.send_bytes(job.data)
            # JSON, not pickle, so that a compromised parser cannot run code here.
            header, text = json.loads(self.pipe.recv_bytes()), self.pipe.recv_bytes().decode()
        except (EOFError, OSError):
            self.stop()
            if kill_timer.finished.wait(0.1):
                raise UnreadableDocument(
                    f"Reading it took over {job.seconds:g} seconds. Try a smaller part."
                ) from None
            raise WorkerCrashed(
                "The file is damaged or too complex to read. Save it again, or split it."
            ) from None
        finally:
            kill_timer.cancel()
        if "refused" in header:
            raise UnreadableDocument(header["refused"])
        if "moved" in header:
            raise PageMoved(header["moved"])
        return DocumentText(pages=tuple(text.split("\f")), **header)

    def is_reusable(self) -> bool:
        """The parsers keep much of what they allocate, which leaves the next file less room."""
        import psutil

        if self.process.poll() is not None:
            return False
        with suppress(psutil.Error):
            return psutil.Process(self.process.pid).memory_info().rss <= MAX_IDLE_MEMORY
        return False

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
        self.pipe.close()


class Pool:
    def __init__(self) -> None:
        self.threads = FairPool("reader", threads=MAX_WORKERS, share=MAX_WORKERS_PER_OWNER)
        self.lock = threading.Lock()
        self.idle: dict[Worker, threading.Timer] = {}
        self.busy = 0

    def read(self, job: ReadJob) -> DocumentText:
        worker = self._acquire(job.owner)
        try:
            if worker:
                # An earlier file may have caused a crash, so only a new worker's counts against this one.
                with suppress(WorkerCrashed):
                    return worker.read(job)
            worker = Worker()
            return worker.read(job)
        finally:
            self._release(worker)

    def _acquire(self, owner: Hashable) -> Worker | None:
        """An idle worker, or None if the caller should start one.

        Another owner's is taken only if there is no room for more. Otherwise an owner whose files use up
        workers would leave the others to wait for each new one to start.
        """
        with self.lock:
            self.busy += 1
            choices = [worker for worker in self.idle if worker.last_owner == owner]
            if not choices and self.busy + len(self.idle) > MAX_WORKERS:
                choices = list(self.idle)
            if not choices:
                return None
            self.idle.pop(choices[-1]).cancel()
            return choices[-1]

    def _release(self, worker: Worker | None) -> None:
        if worker and not worker.is_reusable():
            worker.stop()
            worker = None
        with self.lock:
            self.busy -= 1
            if worker:
                self.idle[worker] = _start_timer(IDLE_SECONDS, partial(self._stop_if_idle, worker))

    def _stop_if_idle(self, worker: Worker) -> None:
        with self.lock:
            if self.idle.pop(worker, None):
                worker.stop()


@cache
def _pool(process_id: int) -> Pool:
    """One for each process: a forked child has none of its parent's threads."""
    return Pool()


def _start_timer(seconds: float, action: Callable[[], None]) -> threading.Timer:
    timer = threading.Timer(seconds, action)
    timer.daemon = True
    timer.start()
    return timer
