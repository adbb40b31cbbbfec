"""Moves a study on when a step has ended. The caller holds its lock."""

from dataclasses import asdict

from conversations import live
from orgs.notifications import notify
from research import plans
from research.models import Step, Study, reported
from research.running.outcomes import STEP_STOPPED
from websearch.notices import Notice

_NEWS: dict[str, str] = {
    Study.Status.DONE: "is ready",
    Study.Status.FAILED: "has failed",
    Study.Status.STOPPED: "has stopped, and can be resumed",
}


def queue(study: Study, role: str, number: int = 0) -> None:
    anew = {"status": Step.Status.WAITING, "problem": "", "interruptions": 0, "lost_searches": 0}
    study.steps.update_or_create(org_id=study.org_id, role=role, number=number, defaults=anew)


def set_status(study: Study, status: str, notice: Notice | None = None) -> None:
    study.status, study.notice = status, asdict(notice) if notice else {}
    study.save()
    live.changed(study.conversation, study.message_id)


def step_ended(study: Study, step: Step, stop_for: Notice | None) -> None:
    failure = stop_for or (Notice("model_error", step.problem) if step.problem else None)
    if step.role == Step.Role.PLAN:
        _take_plan(study, step, failure)
    elif step.role == Step.Role.RESULT:
        _end(study, step.status, failure)
    else:
        if stop_for:
            study.notice = asdict(stop_for)
            study.save()
            study.steps.filter(status=Step.Status.WAITING).update(status=Step.Status.STOPPED)
        go_on(study)


def go_on(study: Study) -> None:
    """Once no step is left to run, the result is written."""
    items = study.steps.filter(role=Step.Role.ITEM)
    if items.filter(status__in=Step.ACTIVE).exists():
        return
    if study.notice:
        _end(study, Study.Status.STOPPED, Notice(**study.notice))
    elif items.filter(status=Step.Status.STOPPED).exists() and not study.steps.filter(role=Step.Role.RESULT):
        set_status(study, Study.Status.STOPPED)  # One step of a stopped study was run again.
    elif items.filter(answer__isnull=False).exists():
        queue(study, Step.Role.RESULT)
    else:
        cause = items.exclude(problem="").values_list("problem", flat=True).first() or ""
        _end(study, Study.Status.FAILED, Notice("model_error", f"No step was finished. {cause}".strip()))


def _take_plan(study: Study, step: Step, failure: Notice | None) -> None:
    if step.status != Step.Status.DONE:
        set_status(study, step.status, failure)
        return
    drafted = reported(step.answer, "write_plan")["plan"]
    plans.adopt(study, drafted)
    study.drafted += [text for texts in drafted.values() for text in texts]
    set_status(study, Study.Status.PLANNED)


def _end(study: Study, status: str, notice: Notice | None) -> None:
    set_status(study, status, notice)
    if not (study.conversation.temporary or notice == STEP_STOPPED):
        notify(study.owner, f"Your {study.kind} {_NEWS[status]}", study.get_absolute_url())
