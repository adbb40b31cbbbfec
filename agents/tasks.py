"""Where Celery looks for this app's tasks."""

from agents.knowledge import tasks  # noqa: F401
