"""Begins a step, and settles it once its reply has ended. Each is safe to do twice, from any process."""

from dataclasses import asdict
from functools import partial
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet

from conversations import access, live
from conversations.engine.context import MessageContext
from conversations.engine.store import INTERRUPTED, fail_if_abandoned
from conversations.models import Check, Message, Reply
from orgs.access import Access
from research.models import Step, Study, Watch, searches_of
from research.running import outcomes, studies, watches
from research.running.assignments import assignment_for, text_of
from research.running.obstacles import obstacle, spent_allowance
from websearch.notices import Notice

# With six, a report of twelve steps takes two rounds.
STEPS_AT_ONCE = 6
# A step that kills its process must not do so for ever.
MAX_INTERRUPTIONS = 3


def _lock(study_id: UUID | None, watch_id: UUID | None) -> tuple[Study | Watch | None, QuerySet[Step]]:
    model, task_id = (Study, study_id) if study_id else (Watch, watch_id)
    rows = model.objects.select_related("owner__user", "owner__org", "conversation", "agent").filter(
        Q(id=task_id)
    )
    task = rows.select_for_update(no_key=True, of=["self"]).first()
    if task is None:
        return None, Step.objects.none()
    return task, task.steps.all() if isinstance(task, Study) else task.runs.all()


@transaction.atomic
def begin_next(study_id: UUID | None, watch_id: UUID | None) -> tuple[MessageContext, Reply] | None:
    """The reply to write, unless the study or watch has none to begin now."""
    task, steps = _lock(study_id, watch_id)
    step = steps.filter(status=Step.Status.WAITING).first()
    if not (task and step) or steps.filter(status=Step.Status.RUNNING).count() >= STEPS_AT_ONCE:
        return None
    searches = step.role in (Step.Role.ITEM, Step.Role.WATCH)
    if notice := obstacle(task, searches=searches):
        _halt(step, notice, is_lasting=True)
    elif searches and (notice := spent_allowance(task)):
        _halt(step, notice, is_lasting=False)
    if notice:
        return None

    context = MessageContext(
        task.org_id,
        task.owner,
        searches_left=task.searches_a_step - step.lost_searches,
        is_retry=bool(step.reply_id),
        time_zone=task.zone,
        access=Access(
            task.org_id, partial(access.require_still_open, task.owner, task.conversation.project_id)
        ),
        assignment=assignment_for(step),
    )
    return context, _new_attempt(step)


def _new_attempt(step: Step) -> Reply:
    task = step.task
    assert task.agent is not None
    if step.study and step.role == Step.Role.RESULT:
        step.message = step.study.message
        live.changed(task.conversation, step.message.id)
    step.message = step.message or Message.objects.create(
        org_id=task.org_id,
        conversation=task.conversation,
        author=task.owner,
        kind=Message.Kind.STEP,
        text=text_of(step),
    )
    step.message.conversation = task.conversation
    if step.reply_id and step.reply_id != step.answer_id:
        Reply.objects.filter(id=step.reply_id).update(retried=True)
    step.earlier_searches, step.earlier_tokens = step.searches, step.tokens
    step.reply = Reply.objects.create(
        org_id=task.org_id, message=step.message, agent=task.agent, handle=task.agent.handle
    )
    step.status, step.problem = Step.Status.RUNNING, ""
    step.save()
    return step.reply


def _halt(step: Step, notice: Notice, *, is_lasting: bool) -> None:
    step.status, step.problem = Step.Status.STOPPED, notice.detail
    step.save()
    if step.study:
        studies.step_ended(step.study, step, notice)
    elif step.watch:
        watches.run_ended(step.watch, step, notice if is_lasting else None)


@transaction.atomic
def settle(step_id: UUID, study_id: UUID | None, watch_id: UUID | None) -> None:
    task, steps = _lock(study_id, watch_id)
    if not (task and (step := steps.filter(id=step_id, status=Step.Status.RUNNING).first())):
        return
    reply = fail_if_abandoned(step.reply) if step.reply else None
    if reply and (reply.is_running or reply.check_status == Check.PENDING):
        return
    if reply and asdict(INTERRUPTED) in reply.notices and step.interruptions < MAX_INTERRUPTIONS:
        step.status = Step.Status.WAITING
        step.interruptions += 1
        step.lost_searches += searches_of(reply)
        step.save()
        return
    notice = outcomes.note_outcome(step)
    step.save()
    if isinstance(task, Study):
        studies.step_ended(task, step, notice)
    else:
        watches.run_ended(task, step, obstacle(task))
