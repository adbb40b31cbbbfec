"""What runs beside the requests, for as long as the web process does."""

import gc
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from django.urls import resolve

from config.celery import schedule_on_a_thread
from conversations.engine.runner import runner


@asynccontextmanager
async def lifespan() -> AsyncIterator[None]:
    resolve("/healthz")  # Imports every view now, so that the first visitor does not wait for it.
    async with runner.running():
        # What start-up made lives for ever, so the collector need not look at it again.
        gc.freeze()
        with schedule_on_a_thread():
            yield
