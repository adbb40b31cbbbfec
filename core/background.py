"""Starts a Celery task on a worker or, without Celery, on a thread of this process."""

import logging
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any

from django.conf import settings
from django.db import close_old_connections, transaction

log = logging.getLogger(__name__)

_THREADS = ThreadPoolExecutor(2, "background")


def after_commit(task: Any, *args: str) -> None:
    start = task.delay if settings.BACKGROUND == "celery" else partial(run_in_background, task)
    # robust: if the broker is down, a scheduled task picks up the work later.
    transaction.on_commit(lambda: start(*args), robust=True)


def run_in_background(task: Any, *args: str) -> Future[None]:
    def run() -> None:
        try:
            task(*args)
        except Exception:
            log.exception("The task %s failed.", task.name)
        finally:
            close_old_connections()

    return _THREADS.submit(run)
