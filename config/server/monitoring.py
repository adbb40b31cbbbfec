"""A request id, a log line and metrics for each request."""

import logging
import re
import secrets
import time
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.urls import resolve

from core import metrics
from core.logs import request_id

log = logging.getLogger("citewell.request")

_VALID_REQUEST_ID = re.compile(r"[A-Za-z0-9_-]{8,64}")
_PROBES = ("/healthz", "/readyz", "/metrics")


def observe(
    get_response: Callable[[HttpRequest], HttpResponseBase],
) -> Callable[[HttpRequest], HttpResponseBase]:
    """Gives each request its id, and answers the probes ahead of the other middleware."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        given = request.META.get("HTTP_X_REQUEST_ID", "")
        request_id.set(given if _VALID_REQUEST_ID.fullmatch(given) else secrets.token_hex(8))
        if request.path_info in _PROBES:
            # Probes use the container's name or IP address as the host, which later middleware would reject.
            request.resolver_match = resolve(request.path_info)
            response = request.resolver_match.func(request)
        else:
            response = get_response(request)
        response["X-Request-ID"] = request_id.get()
        return response

    return middleware


def record(request: HttpRequest | None, response: HttpResponseBase, seconds: float) -> None:
    """Logs and counts a request. Call it once, with the response that the client receives."""
    # Record the URL pattern, never the requested path.
    route = f"/{request.resolver_match.route}" if request and request.resolver_match else "unknown"
    method = request.method if request else None
    _log_and_count(method, route, response.status_code, seconds, response.get("X-Request-ID", ""))


def observe_asgi(route: str, app: Any) -> Any:
    """Adds the same request id, log line and metrics to an ASGI application served beside Django."""

    async def with_record(scope: Any, receive: Any, send: Any) -> None:
        started = time.perf_counter()
        request_id.set(secrets.token_hex(8))

        async def send_and_record(message: Any) -> None:
            if message["type"] == "http.response.start":
                seconds = time.perf_counter() - started
                _log_and_count(scope["method"], route, message["status"], seconds, request_id.get())
                id_header = (b"x-request-id", request_id.get().encode())
                message["headers"] = [*message.get("headers", ()), id_header]
            await send(message)

        await app(scope, receive, send_and_record)

    return with_record


def _log_and_count(method: str | None, route: str, status: int, seconds: float, id: str) -> None:
    metrics.REQUESTS.labels(route, status).inc()
    metrics.REQUEST_SECONDS.observe(seconds)
    fields = {"method": method, "route": route, "status": status, "ms": round(seconds * 1000, 1)}
    fields["request_id"] = id
    is_notable = status >= 500 or (settings.JSON_LOGS and route not in _PROBES)
    level = logging.INFO if is_notable else logging.DEBUG
    log.log(level, "%s %s %s", method, route, status, extra={"fields": fields})
