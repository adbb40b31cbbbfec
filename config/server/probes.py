"""The liveness, readiness and Prometheus metrics endpoints."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.cache import cache
from django.db import connection
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.utils.crypto import constant_time_compare
from prometheus_client import CONTENT_TYPE_LATEST, REGISTRY, CollectorRegistry, generate_latest, multiprocess


def healthz(request: HttpRequest) -> HttpResponse:
    return HttpResponse("ok\n", content_type="text/plain")


def readyz(request: HttpRequest) -> HttpResponse:
    checks = {"database": _works(_ping_database)}
    if settings.REDIS_URL:
        checks["redis"] = _works(lambda: cache.get("readyz"))
    return JsonResponse(checks, status=200 if all(checks.values()) else 503)


def _ping_database() -> None:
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
    authorization = request.headers.get("Authorization", "")
    if not constant_time_compare(authorization, f"Bearer {settings.METRICS_TOKEN}"):
        return HttpResponse(status=401, headers={"WWW-Authenticate": "Bearer"})
    registry = REGISTRY
    if metrics_dir := os.environ.get("PROMETHEUS_MULTIPROC_DIR"):  # `serve --workers` sets it.
        _forget_dead_workers(Path(metrics_dir))
        registry = CollectorRegistry()
        multiprocess.MultiProcessCollector(registry)
    return HttpResponse(generate_latest(registry), content_type=CONTENT_TYPE_LATEST)


def _forget_dead_workers(metrics_dir: Path) -> None:
    """Drops dead workers' gauges. Otherwise a killed worker's replies would count as running for ever."""
    import psutil

    for file in metrics_dir.glob("gauge_live*.db"):
        if not psutil.pid_exists(pid := int(file.stem.rpartition("_")[2])):
            with suppress(FileNotFoundError):  # Another scrape came first.
                multiprocess.mark_process_dead(pid)
