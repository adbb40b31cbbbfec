import os
import socket
from argparse import ArgumentParser
from tempfile import TemporaryDirectory
from typing import Any

import uvicorn
from django.conf import settings
from django.core.management import CommandError
from django.db import connections

from console.management import base
from conversations.engine.runner import GRACE_SECONDS, SAVE_SECONDS
from orgs.links import record_served_address


def require_free_port(host: str, port: int) -> None:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except (OSError, OverflowError) as error:
        raise CommandError(f"Cannot listen on {host}:{port} ({error}). Choose another with --port.") from None


class Command(base.Command):
    help = "Serves the pages, the API and the static files."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--workers", type=int, default=1, help="More than one needs REDIS_URL.")

    def handle(self, *, host: str, port: int, workers: int, **options: Any) -> None:
        if workers < 1:
            raise CommandError("--workers must be 1 or more.")
        if workers > 1 and not settings.REDIS_URL:
            raise CommandError(
                "--workers above 1 needs REDIS_URL: without Redis, one process cannot stream or stop a "
                "reply that another is writing, and each would count rate limits by itself."
            )
        require_free_port(host, port)
        record_served_address(host, port)
        connections.close_all()
        with TemporaryDirectory(prefix="citewell-metrics-") as metrics_dir:
            if workers > 1:
                os.environ["PROMETHEUS_MULTIPROC_DIR"] = metrics_dir
            self.run(host, port, workers)

    def run(self, host: str, port: int, workers: int) -> None:
        uvicorn.run(
            "config.asgi:application",
            host=host,
            port=port,
            workers=workers,
            lifespan="on",
            ws="none",
            log_config=None,
            # A URL can contain a user's conversation search terms, or a one-time link's secret.
            access_log=False,
            forwarded_allow_ips=settings.FORWARDED_ALLOW_IPS,
            server_header=False,
            timeout_keep_alive=75,
            timeout_graceful_shutdown=GRACE_SECONDS + SAVE_SECONDS,
        )
