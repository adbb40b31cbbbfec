"""When a watch runs, and what follows a run."""

from dataclasses import asdict
from datetime import UTC, datetime
from functools import partial
from itertools import count

from dateutil.relativedelta import relativedelta
from django.db import transaction
from django.utils import timezone
from django_scopes import scope

from conversations.models import Message
from core.erasing import delete_in_batches
from orgs.notifications import notify
from research.models import Step, Watch, reported
from websearch.notices import Notice

MAX_FAILURES = 3
# Runs that found a change are all kept.
QUIET_RUNS_KEPT = 30
_PERIODS = {"day": relativedelta(days=1), "week": relativedelta(weeks=1), "month": relativedelta(months=1)}


def next_run(watch: Watch) -> datetime:
    """Counted from its first day, so that one on the 31st returns there after a short month."""
    now = timezone.now()
    days = (watch.since + _PERIODS[watch.every] * n for n in count(0 if watch.every == "day" else 1))
    times = (datetime.combine(day, watch.at, watch.zone).astimezone(UTC) for day in days)
    return next(time for time in times if time > now)


def queue_due() -> None:
    """Times that were missed together, as in an outage, make one run."""
    with scope(org=None):
        due = list(Watch.objects.filter(next_run_at__lte=timezone.now()))
    for watch in due:
        with scope(org=watch.org_id), transaction.atomic():
            # Only the process that moves this very time on may queue its run.
            if Watch.objects.filter(id=watch.id, next_run_at=watch.next_run_at).update(
                next_run_at=next_run(watch)
            ):
                queue_run(watch)


def queue_run(watch: Watch) -> None:
    """The caller holds its lock."""
    if not watch.runs.filter(status__in=Step.ACTIVE).exists():
        watch.runs.create(org_id=watch.org_id, role=Step.Role.WATCH)


def run_ended(watch: Watch, run: Step, pause_for: Notice | None) -> None:
    if run.status == Step.Status.DONE:
        watch.failures, run.changed = 0, reported(run.answer, "report_changes")["changed"]
    else:
        watch.failures, run.status = watch.failures + 1, Step.Status.FAILED
    run.save()
    if run.changed:
        notify(watch.owner, "A watch has found a change", watch.get_absolute_url(), by_mail=True)
    if watch.failures >= MAX_FAILURES and not pause_for:
        pause_for = Notice(
            "model_error", f"{watch.failures} runs in a row have failed. {run.problem}".strip()
        )
    if pause_for and not watch.is_paused:
        watch.next_run_at, watch.notice = None, asdict(pause_for)
        notify(watch.owner, "A watch has paused", f"{watch.get_absolute_url()}#paused", by_mail=True)
    watch.save()
    transaction.on_commit(partial(_erase_old_runs, watch))


def _erase_old_runs(watch: Watch) -> None:
    quiet = watch.runs.exclude(changed=True).order_by("-created_at")
    old = dict(quiet.values_list("id", "message")[QUIET_RUNS_KEPT:])
    if old:
        delete_in_batches(Message.objects.filter(id__in=old.values()))
        watch.runs.filter(id__in=old).delete()
