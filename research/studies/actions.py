from typing import cast
from uuid import UUID

from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.shortcuts import get_object_or_404
from django.utils import timezone

from agents.models import Agent
from agents.own_model.notice import require_read
from conversations import access, live
from conversations import actions as chat
from conversations.models import Channel, Conversation, Message, Reply
from core.clock import time_zone_of_request
from core.erasing import erase
from core.errors import Conflict
from orgs import notifications
from orgs.models import Member
from orgs.throttle import throttle
from research import plans
from research.models import Step, Study
from research.running import outcomes, studies
from research.running.obstacles import obstacle
from research.tasks import advance_after_commit
from websearch.models import KeptQuery

MAX_ACTIVE = 10


@transaction.atomic
def create_study(
    *,
    actor: Member,
    kind: str,
    question: str,
    agent: str = Agent.RESEARCHER,
    project: UUID | None = None,
    conversation: UUID | None = None,
    **plan: list[str],
) -> Study:
    """Nothing is searched until it is started. The model drafts the lists that `plan` lacks."""
    try:
        question = chat.valid_text(question, limit=plans.MAX_QUESTION)
    except ValidationError as error:
        raise ValidationError({"question": error.messages}) from None
    require_read(actor)
    throttle(actor)
    place = _conversation_for(actor, project, conversation)
    answering = chat.agent_in(place, agent)
    message = Message(
        org_id=actor.org_id, conversation=place, author=actor, kind=Message.Kind.STUDY, text=question
    )
    study = Study(
        org_id=actor.org_id,
        owner=actor,
        conversation=place,
        message=message,
        agent=answering,
        handle=answering.handle,
        time_zone=str(time_zone_of_request()),
        kind=kind,
        status=Study.Status.PLANNED,
    )
    _require_possible(study)
    plans.set_lists(study, plan)
    chat.note_message(message)
    message.save()
    study.save()
    if not study.has_plan:
        _draft_plan(study)
    return study


def _conversation_for(actor: Member, project_id: UUID | None, conversation_id: UUID | None) -> Conversation:
    if not conversation_id:
        return chat.start_conversation(actor=actor, project_id=project_id)
    found = access.conversation(actor, conversation_id)
    if found.channel != Channel.APP:
        raise ValidationError({"conversation": "Reports and tables are for personal chats and projects."})
    if project_id and project_id != found.project_id:
        raise ValidationError({"project": "The conversation is not in that project."})
    return found


def _require_possible(study: Study, *, searches: bool = True) -> None:
    if notice := obstacle(study, searches=searches):
        raise PermissionDenied(notice.detail)


def _activate(study: Study, status: str) -> None:
    active = Study.objects.filter(owner=study.owner, status__in=(Study.Status.PLANNING, Study.Status.RUNNING))
    if active.exclude(id=study.id).count() >= MAX_ACTIVE:
        raise Conflict(f"You can have {MAX_ACTIVE} reports and tables under way. Wait for one, or stop one.")
    notifications.withdraw(study.owner, study.get_absolute_url())
    studies.set_status(study, status)
    advance_after_commit()


def _draft_plan(study: Study) -> None:
    studies.queue(study, Step.Role.PLAN)
    _activate(study, Study.Status.PLANNING)


def _lock(study: Study) -> Study:
    return get_object_or_404(Study.objects.select_for_update(no_key=True), id=study.id)


def _lock_own(actor: Member, study: Study) -> Study:
    if study.owner_id != actor.id:
        raise PermissionDenied(f"Only whoever asked for this {study.kind} can do this: it runs as them.")
    return _lock(study)


def may_stop(member: Member, study: Study) -> bool:
    return study.owner_id == member.id or access.may_manage(member, study.conversation)


def _require_may_stop(actor: Member, study: Study) -> None:
    if not may_stop(actor, study):
        raise PermissionDenied(
            "Only whoever asked for it or started the conversation, or a project admin, can."
        )


@transaction.atomic
def change_plan(*, actor: Member, study: Study, **plan: list[str]) -> Study:
    study = _lock_own(actor, study)
    if study.started_at or study.is_active:
        raise Conflict("A plan can be changed only once it is drafted, and before it is started.")
    plans.set_lists(study, plan)
    study.status, study.notice = Study.Status.PLANNED, {}
    study.save()
    return study


@transaction.atomic
def start(*, actor: Member, study: Study) -> Study:
    """Also resumes it: every step that is not done runs again."""
    study = _lock_own(actor, study)
    if study.is_active:
        return study
    throttle(actor)
    if study.started_at:
        unfinished = study.steps.filter(role=Step.Role.ITEM).exclude(status=Step.Status.DONE)
        if study.status == Study.Status.DONE and not unfinished:
            raise Conflict(f"This {study.kind} is done.")
        return _run(study, list(unfinished))

    _require_possible(study)
    if not study.has_plan and study.status != Study.Status.PLANNED:
        _draft_plan(study)
        return study
    if empty := [name for name, texts in plans.plan_of(study).items() if not texts]:
        raise ValidationError({empty[0]: f"Add some {empty[0]} first."})
    plans.set_lists(study, {})  # An admin may have lowered a limit since.
    study.started_at = timezone.now()
    Step.objects.bulk_create(
        Step(org_id=study.org_id, study=study, role=Step.Role.ITEM, number=number)
        for number in range(1, len(study.items) + 1)
    )
    _activate(study, Study.Status.RUNNING)
    return study


@transaction.atomic
def run_again(*, actor: Member, study: Study, number: int) -> Study:
    """One step or row. What it found before stays until it has a new answer."""
    study = _lock_own(actor, study)
    step = get_object_or_404(study.steps, role=Step.Role.ITEM, number=number)
    if study.steps.filter(role=Step.Role.RESULT, status__in=Step.ACTIVE).exists():
        raise Conflict(f"The {study.kind} is being written. Try again once it is.")
    throttle(actor)
    return study if step.status in Step.ACTIVE else _run(study, [step])


def _run(study: Study, steps: list[Step]) -> Study:
    """With no steps, it writes the result."""
    if not steps:
        _find_writer(study)
    _require_possible(study, searches=bool(steps))
    for step in steps:
        if not outcomes.adopt_late_answer(step):
            studies.queue(study, step.role, step.number)
    _activate(study, Study.Status.RUNNING)
    if steps:
        studies.go_on(study)
    else:
        studies.queue(study, Step.Role.RESULT)
    return study


def _find_writer(study: Study) -> None:
    """What was researched must not be lost with an agent that has gone."""
    available = access.agents(study.conversation)
    if not (study.agent and available.filter(id=study.agent.id).exists()):
        study.agent = available.filter(built_in=True).order_by("-handle").first()


@transaction.atomic
def finish(*, actor: Member, study: Study) -> Study:
    """Writes the result from the steps that have an answer, and searches no more."""
    study = _lock_own(actor, study)
    if study.is_active or not study.steps.filter(role=Step.Role.ITEM, answer__isnull=False).exists():
        raise Conflict("That needs a study that is not running, with at least one finished step.")
    throttle(actor)
    return _run(study, [])


@transaction.atomic
def stop(*, actor: Member, study: Study) -> Study:
    _require_may_stop(actor, study)
    study = _lock(study)
    if study.is_active:
        for step in study.steps.filter(status=Step.Status.RUNNING).exclude(reply=None):
            if not outcomes.adopt_late_answer(step):
                chat.stop_reply(cast(Reply, step.reply))
        active = study.steps.filter(status__in=Step.ACTIVE)
        active.filter(role=Step.Role.ITEM, answer__isnull=False).update(status=Step.Status.DONE)  # A rerun.
        active.update(status=Step.Status.STOPPED)
        studies.set_status(study, Study.Status.STOPPED)
    return study


def delete_study(*, actor: Member, study: Study) -> None:
    """Its conversation goes too, if it holds nothing else."""
    stop(actor=actor, study=study)
    conversation = study.conversation
    notifications.withdraw(study.owner, study.get_absolute_url())
    others = conversation.thread().exclude(id=study.message_id).order_by("created_at")
    if not (others.exists() or conversation.has_attachments) and access.may_manage(actor, conversation):
        chat.delete_conversation(actor=actor, conversation=conversation)
        return
    ids = [study.message_id, *study.steps.exclude(message=None).values_list("message", flat=True)]
    KeptQuery.objects.filter(reply_id__in=Reply.objects.filter(message__in=ids).values("id")).delete()
    erase(Message.objects.filter(id__in=ids))
    if conversation.title == chat.title_for(study.message.text):
        conversation.title = chat.title_for(next(iter(others.values_list("text", flat=True)[:1]), ""))
    live.changed(conversation, study.message_id, title=conversation.title)
