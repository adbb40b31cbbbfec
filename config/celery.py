"""The Celery app for `celery -A config worker` and `beat`, and a thread that replaces beat in `serve`."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from celery import Celery
from celery.signals import task_postrun
from django.conf import settings
from django.db import connections
from django.utils.module_loading import import_string

from core.background import run_in_background

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")

app = Celery("citewell")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
app.autodiscover_tasks(["agents.knowledge", "conversations.search"])
app.set_default()


@task_postrun.connect
def release_connection(**kwargs: object) -> None:
    """Celery leaves it open: see CELERY_DB_REUSE_MAX."""
    connections.close_all()


@contextmanager
def schedule_on_a_thread() -> Iterator[None]:
    stopped = threading.Event()
    if settings.BACKGROUND == "thread":
        threading.Thread(target=_run_schedule, args=(stopped,), name="schedule", daemon=True).start()
    try:
        yield
    finally:
        stopped.set()


def _run_schedule(stopped: threading.Event) -> None:
    due: dict[str, float] = {}
    while not stopped.wait(5):
        for name, entry in settings.CELERY_BEAT_SCHEDULE.items():
            if time.monotonic() >= due.get(name, 0) and not stopped.is_set():
                run_in_background(import_string(entry["task"])).result()
                due[name] = time.monotonic() + entry["schedule"]
