"""The date where the person is. Pages send their time zone in the X-Time-Zone header."""

from collections.abc import Callable
from contextvars import ContextVar
from datetime import UTC, tzinfo
from zoneinfo import ZoneInfo

from django.http import HttpRequest
from django.http.response import HttpResponseBase

Handler = Callable[[HttpRequest], HttpResponseBase]

_zone_name: ContextVar[str] = ContextVar("zone_name", default="")


def note_time_zone(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        _zone_name.set(request.META.get("HTTP_X_TIME_ZONE", "")[:64])
        return get_response(request)

    return middleware


def time_zone_of_request() -> tzinfo:
    try:
        return ZoneInfo(name) if (name := _zone_name.get()) else UTC
    except (KeyError, ValueError, OSError):
        return UTC
