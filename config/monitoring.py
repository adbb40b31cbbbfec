"""What an operator's tools see: a log line and a count for each request, readiness, and the metrics."""

import logging
import os
import re
import secrets
import time
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.core.cache import cache
from django.db import connection
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.http.response import HttpResponseBase
from django.utils.crypto import constant_time_compare
from prometheus_client import CONTENT_TYPE_LATEST, REGISTRY, CollectorRegistry, generate_latest, multiprocess

from orgs import metrics
from orgs.logs import request_id

log = logging.getLogger("citewell.request")

_GIVEN_ID = re.compile(r"[A-Za-z0-9_-]{8,64}")


def observe(
    get_response: Callable[[HttpRequest], HttpResponseBase],
) -> Callable[[HttpRequest], HttpResponseBase]:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        given, started = request.META.get("HTTP_X_REQUEST_ID", ""), time.perf_counter()
        request_id.set(given if _GIVEN_ID.fullmatch(given) else secrets.token_hex(8))
        response = get_response(request)
        response["X-Request-ID"] = request_id.get()
        # The route's pattern, never the address itself.
        route = f"/{request.resolver_match.route}" if request.resolver_match else "unknown"
        status, seconds = response.status_code, time.perf_counter() - started
        metrics.REQUESTS.labels(route, status).inc()
        metrics.REQUEST_SECONDS.observe(seconds)
        fields = {"method": request.method, "route": route, "status": status, "ms": round(seconds * 1000, 1)}
        level = logging.INFO if settings.JSON_LOGS or status >= 500 else logging.DEBUG
        log.log(level, "%s %s %s", request.method, route, status, extra={"fields": fields})
        return response

    return middleware


def healthz(request: HttpRequest) -> HttpResponse:
    return HttpResponse("ok\n", content_type="text/plain")


def readyz(request: HttpRequest) -> HttpResponse:
    checks = {"database": _works(_ask_database)}
    if settings.REDIS_URL:
        checks["redis"] = _works(lambda: cache.get("readyz"))
    return JsonResponse(checks, status=200 if all(checks.values()) else 503)


def _ask_database() -> None:
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")


def _works(check: Callable[[], Any]) -> bool:
    try:
        check()
    except Exception:
        return False
    return True


def prometheus(request: HttpRequest) -> HttpResponse:
    if not settings.METRICS_TOKEN:
        raise Http404
    if not constant_time_compare(
        request.headers.get("Authorization", ""), f"Bearer {settings.METRICS_TOKEN}"
    ):
        return HttpResponse(status=401, headers={"WWW-Authenticate": "Bearer"})
    registry = REGISTRY
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:  # `serve --workers` sets it.
        registry = CollectorRegistry()
        multiprocess.MultiProcessCollector(registry)
    return HttpResponse(generate_latest(registry), content_type=CONTENT_TYPE_LATEST)
