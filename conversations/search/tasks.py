import random
import time

from celery import shared_task
from django_scopes import scope

from conversations.search import index

# A run ends before the next is due, however much waits after an upgrade.
SECONDS_PER_RUN, SECONDS_PER_TURN = 4, 0.5


@shared_task
def update_index() -> None:
    """Removes what has been erased, and spares a search the wait for what has changed."""
    index.forget_erased()
    deadline, waiting = time.monotonic() + SECONDS_PER_RUN, index.organizations_waiting()
    random.shuffle(waiting)  # Or the same ones would go first in every run.
    while waiting and time.monotonic() < deadline:
        org_id = waiting.pop(0)
        with scope(org=org_id):
            if not index.catch_up(org_id, seconds=SECONDS_PER_TURN):
                waiting.append(org_id)
