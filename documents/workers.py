"""The processes that parse documents: started at first use, two at most, ended when idle.

They are plain subprocesses, because multiprocessing refuses to start one inside a Celery worker.
Threads manage them, because a process outlives the event loops that use it.
"""

import asyncio
import json
import os
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from multiprocessing import Pipe
from typing import Any

from documents.base import DocumentText, UnreadableDocument

MAX_WORKERS = 2
IDLE_SECONDS = 60
COMMAND = [sys.executable, "-P", "-Wignore", "-m", "documents.worker_main"]


async def read(data: bytes, hints: dict[str, str], seconds: float) -> DocumentText:
    pool = _pool(os.getpid())
    answer = await asyncio.wrap_future(pool.threads.submit(pool.ask, data, hints, seconds))
    if "refused" in answer:
        raise UnreadableDocument(answer["refused"])
    return DocumentText(**answer)


class Worker:
    def __init__(self) -> None:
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

    def ask(self, data: bytes, hints: dict[str, str], seconds: float) -> dict[str, Any]:
        kill_timer = _start_timer(seconds, self.process.kill)
        try:
            self.pipe.send((data, hints, seconds))
            # The result is JSON, not pickle, so that a compromised parser cannot run code here.
            return json.loads(self.pipe.recv_bytes())
        except (EOFError, OSError):
            self.stop()
            if kill_timer.finished.wait(0.1):
                raise UnreadableDocument(
                    f"Reading it took over {seconds:g} seconds. Try a smaller part."
                ) from None
            raise UnreadableDocument(
                "The file is damaged or too complex to read. Save it again, or split it."
            ) from None
        finally:
            kill_timer.cancel()

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
        self.pipe.close()


class Pool:
    def __init__(self) -> None:
        self.threads = ThreadPoolExecutor(MAX_WORKERS, "reader")
        self.lock = threading.Lock()
        self.idle: dict[Worker, threading.Timer] = {}

    def ask(self, data: bytes, hints: dict[str, str], seconds: float) -> dict[str, Any]:
        worker = self._acquire()
        answer = worker.ask(data, hints, seconds)
        with self.lock:
            self.idle[worker] = _start_timer(IDLE_SECONDS, lambda: self._stop_if_idle(worker))
        return answer

    def _acquire(self) -> Worker:
        with self.lock:
            while self.idle:
                worker, idle_timer = self.idle.popitem()
                idle_timer.cancel()
                if worker.process.poll() is None:
                    return worker
                worker.stop()
        return Worker()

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
