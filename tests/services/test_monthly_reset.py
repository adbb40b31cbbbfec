import secrets
import subprocess
import sys
from contextlib import contextmanager
from datetime import timedelta

import psycopg
import pytest
import redis
from django.conf import settings

from billing.tallies import this_month
from tests.people import eventually

pytestmark = pytest.mark.services


@pytest.fixture
def celery(production):
    """Runs `celery -A config …` with the real schedule, sped up, and Redis keys of its own."""
    prefix = f"test-{secrets.token_hex(4)}:"
    (production.home / "hurried.py").write_text(
        "from config.settings import *\n"
        f"CELERY_BROKER_TRANSPORT_OPTIONS = {{'global_keyprefix': {prefix!r}}}\n"
        "for entry in CELERY_BEAT_SCHEDULE.values():\n"
        "    entry['schedule'] /= 120\n"
    )
    options = production.options(
        {
            "BACKGROUND": "celery",
            "EMAIL_URL": f"filemail:///{production.home}/mail",
            "DJANGO_SETTINGS_MODULE": "hurried",
            "PYTHONPATH": f"{settings.BASE_DIR}:{production.home}",
        }
    )

    @contextmanager
    def running(*arguments):
        log = production.home / f"{arguments[0]}.log"
        command = [sys.executable, "-m", "celery", "-A", "config", *arguments, "--loglevel", "info"]
        with (
            log.open("w") as output,
            subprocess.Popen(command, stdout=output, stderr=output, **options) as process,
        ):
            try:
                yield log
            finally:
                process.terminate()

    yield running
    with redis.from_url(production.settings["REDIS_URL"]) as broker:
        for key in broker.scan_iter(f"{prefix}*"):
            broker.delete(key)


def test_a_real_worker_and_beat_close_the_month_once(production, database_url, celery):
    last_month = (this_month() - timedelta(days=1)).replace(day=1)
    with psycopg.connect(database_url, autocommit=True) as database:
        database.execute(
            "INSERT INTO billing_month "
            "(id, created_at, org_id, start, used, allowance, warned_percent, closed) "
            "SELECT gen_random_uuid(), now(), id, %s, 42, 5000, 0, false FROM orgs_organization",
            [last_month],
        )
        with celery("worker", "--concurrency", "2") as log, celery("beat"):
            eventually(lambda: len(finished(log, "close_months")) >= 4 and finished(log, "warn_admins"), 60)
        months = database.execute("SELECT start, used, closed FROM billing_month ORDER BY start").fetchall()
    assert months == [(last_month, 42, True), (this_month(), 0, False)]
    [mail] = (production.home / "mail").iterdir()
    assert mail.read_text().count("Acme made 42 of its 5,000 web searches") == 1
    assert "To: dana@acme.example" in mail.read_text()
    assert "Traceback" not in log.read_text()


def finished(log, task):
    return [line for line in log.read_text().splitlines() if task in line and "succeeded" in line]
