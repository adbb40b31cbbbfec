"""For benchmarks that call Django directly, on a database of their own."""

import os
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any, TypeVar

import django
from django.core.management import call_command

T = TypeVar("T")


def run_apart(function: Callable[..., T], *args: Any, database_url: str = "") -> T:
    """In a new process, because settings are read once and another benchmark may have read them."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool, tempfile.TemporaryDirectory() as home:
        return pool.submit(_with_django, home, database_url, function, *args).result()


def _with_django(home: str, database_url: str, function: Callable[..., T], *args: Any) -> T:
    os.environ.update(CITEWELL_HOME=home, CITEWELL_ENV_FILE=os.devnull, DATABASE_URL=database_url)
    os.environ.update(DJANGO_SETTINGS_MODULE="config.settings", SITE_URL="", REDIS_URL="")
    django.setup()
    call_command("migrate", verbosity=0)
    return function(*args)
