"""Indexing under a real Celery worker, which is another process than the server."""

import os
import secrets
import signal
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from celery import current_app
from django.db import connection

from tests.fakes.files import pdf, word
from tests.fakes.site import article, sitemap

pytestmark = pytest.mark.services


@pytest.fixture
def start_worker(installation, settings, site, monkeypatch):
    """Sends tasks to a queue of the test's own, and returns what starts a worker on it."""
    if not (settings.REDIS_URL and connection.vendor == "postgresql"):
        pytest.skip("Set TEST_DATABASE_URL and TEST_REDIS_URL.")
    queue, workers = f"test-{secrets.token_hex(4)}", []
    settings.BACKGROUND = "celery"
    monkeypatch.setattr(current_app.amqp.router, "routes", [lambda *args, **kwargs: {"queue": queue}])
    database = urlsplit(os.environ["TEST_DATABASE_URL"])._replace(path=connection.settings_dict["NAME"])
    environment = {
        "DATABASE_URL": database.geturl(),
        "REDIS_URL": settings.REDIS_URL,
        "BACKGROUND": "celery",
        "OUTBOUND_PRIVATE_HOSTS": f"127.0.0.1:{site.port}",
        "PYTHONPATH": str(Path(__file__).parents[2]),
    }
    command = [sys.executable, "-m", "celery", "-A", "config", "worker", "-c", "2", "-Q", queue]
    command += ["--without-mingle", "--without-gossip"]

    def start():
        workers.append(subprocess.Popen(command, start_new_session=True, **installation.options(environment)))

    yield start
    for worker in workers:
        os.killpg(worker.pid, signal.SIGKILL)
        worker.wait()


def test_worker_indexes_uploads_and_pages(agent, site, model, start_worker):
    pages = [site.serve(f"/{n}", article(f"Kettle {n} boils fast.", f"Kettle {n}")) for n in range(11)]
    pages.append(site.serve("/terms", pdf("Invoices are due in 30 days."), "application/pdf"))
    agent.upload("manual.docx", word("Boil the water first. " * 5000, "Descale with citric acid."))
    agent.submit("knowledge/pages/", addresses=site.serve("/sitemap.xml", sitemap(*pages)))
    assert "Indexing: 0 of 13 done." in agent.page("knowledge/")

    start_worker()

    assert [each["status"] for each in agent.indexed(seconds=90).values()] == ["ready"] * 13
    assert len(site.requests) == 13
    agent.ask("How do I descale, and when are invoices due?")
    assert "citric acid" in str(model.requests) and "30 days" in str(model.requests)
