"""Starts a Celery task on a worker or, without Celery, on a thread of this process."""

import logging
from concurrent.futures import Future
from functools import partial
from typing import Any

from django.conf import settings
from django.db import transaction

from core import threads
from core.fair_pool import FairPool

log = logging.getLogger(__name__)

_THREADS = FairPool("background", threads=2, share=1)


def after_commit(task: Any, org_id: str, *args: str) -> None:
    run = task.delay if settings.BACKGROUND == "celery" else partial(run_in_background, task)
    # robust: if the broker is down, a scheduled task picks up the work later.
    transaction.on_commit(lambda: run(org_id, *args), robust=True)


def run_in_background(task: Any, *args: str) -> Future[None]:
    """Tasks take turns by their first argument, the organization."""

    def run() -> None:
        try:
            task(*args)
        except Exception:
            log.exception("The task %s failed.", task.name)

    return threads.start(_THREADS, args[:1], run)
