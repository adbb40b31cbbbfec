"""Log formatting: adds the request id, and leaves out any text written by a person or a model."""

import json
import logging
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime

from django.core.exceptions import ImproperlyConfigured
from django.db import OperationalError

request_id: ContextVar[str] = ContextVar("request_id", default="")

# These errors describe the infrastructure. Any other error's text may quote a query or a chat message.
_SAFE_TO_LOG = (OperationalError, ConnectionError, ImproperlyConfigured, ImportError)


def describe_error(error: BaseException) -> str:
    """The error's type and traceback, with its message only if that is safe to log."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    detail = f": {error}" if isinstance(error, _SAFE_TO_LOG) else ""
    return f"{type(error).__name__}{detail}\n{''.join(traceback.format_tb(error.__traceback__))}".rstrip()


def has_error(record: logging.LogRecord) -> bool:
    return bool(record.exc_info)


def _message(record: logging.LogRecord) -> str:
    # Django logs the path, which can hold a one-time token. Our own request log line gives the route.
    if record.name == "django.request" or record.name.startswith("django.security"):
        return "A request failed or was refused."
    # These loggers include the exception's text in their message.
    if record.name in ("asyncio", "celery.app.trace") and has_error(record):
        return "A task failed."
    return record.getMessage()


class Formatter(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self.as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "message": _message(record),
            "request_id": request_id.get(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info and record.exc_info[1]:
            line["error"] = describe_error(record.exc_info[1])
        if self.as_json:
            return json.dumps(line)
        head = "{time} {level} {logger}: {message}".format(**line)
        return f"{head} {line['error']}" if "error" in line else head
