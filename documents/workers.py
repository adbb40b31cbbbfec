"""The processes that parse documents: started at first use, two at most, ended when idle.

They are plain subprocesses, because multiprocessing refuses to start one inside a Celery worker, and threads
drive them, because they outlive the event loops that use them.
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
        self.pipe, theirs = Pipe()
        # It parses what strangers wrote, so it is given none of the server's keys.
        env = {name: value for name, value in os.environ.items() if name.startswith(("PYTHON", "LD_"))}
        with theirs:
            self.process = subprocess.Popen(
                [*COMMAND, str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                env=env | {"PYTHONPATH": os.pathsep.join(sys.path)},
            )

    def ask(self, data: bytes, hints: dict[str, str], seconds: float) -> dict[str, Any]:
        deadline = _after(seconds, self.process.kill)
        try:
            self.pipe.send((data, hints, seconds))
            # JSON on the way back: unpickling would run whatever a subverted parser sent.
            return json.loads(self.pipe.recv_bytes())
        except (EOFError, OSError):
            self.stop()
            if deadline.finished.wait(0.1):
                raise UnreadableDocument(
                    f"Reading it took over {seconds:g} seconds. Try a smaller part."
                ) from None
            raise UnreadableDocument(
                "The file is damaged or too complex to read. Save it again, or split it."
            ) from None
        finally:
            deadline.cancel()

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
        worker = self._take()
        answer = worker.ask(data, hints, seconds)
        with self.lock:
            self.idle[worker] = _after(IDLE_SECONDS, lambda: self._retire(worker))
        return answer

    def _take(self) -> Worker:
        with self.lock:
            while self.idle:
                worker, retirement = self.idle.popitem()
                retirement.cancel()
                if worker.process.poll() is None:
                    return worker
                worker.stop()
        return Worker()

    def _retire(self, worker: Worker) -> None:
        with self.lock:
            if self.idle.pop(worker, None):
                worker.stop()


@cache
def _pool(process_id: int) -> Pool:
    """One for each process: a forked child has none of its parent's threads."""
    return Pool()


def _after(seconds: float, action: Callable[[], None]) -> threading.Timer:
    timer = threading.Timer(seconds, action)
    timer.daemon = True
    timer.start()
    return timer
