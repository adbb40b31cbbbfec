"""The liveness, readiness and Prometheus metrics endpoints."""

import os
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.utils.crypto import constant_time_compare
from prometheus_client import CONTENT_TYPE_LATEST, REGISTRY, CollectorRegistry, generate_latest, multiprocess

from config.server import readiness
from core.deferred import DeferredResponse

# The handler runs these views on the event loop, so they must not block.
WITHOUT_A_THREAD = ("/healthz", "/readyz")


def healthz(request: HttpRequest) -> HttpResponse:
    return HttpResponse("ok\n", content_type="text/plain")


def readyz(request: HttpRequest) -> HttpResponse:
    async def answer() -> HttpResponse:
        checks = await readiness.check_all()
        return JsonResponse(checks, status=200 if all(checks.values()) else 503)

    return DeferredResponse(answer)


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
