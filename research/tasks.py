from celery import shared_task
from django.conf import settings
from django.db import transaction

from research.running import watches, worker
from research.running.scheduler import scheduler


@shared_task
def advance() -> None:
    """Queues the watches that are due, and has this process take up the steps that it has room for."""
    if settings.BACKGROUND == "celery":
        worker.ensure_loop()
    watches.queue_due()
    scheduler.wake()


def advance_after_commit() -> None:
    # robust: if the broker is down, the schedule picks up the work later.
    start = advance.delay if settings.BACKGROUND == "celery" else scheduler.wake
    transaction.on_commit(lambda: start(), robust=True)
