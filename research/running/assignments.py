"""The message and the assignment of each kind of step."""

from functools import partial

from agents.llm.base import Json
from conversations.engine import prompt
from conversations.engine.context import Assignment
from conversations.models import Message, Reply, Status
from research import plans
from research.models import Step, Study, Watch
from research.writing.plan import draft_plan
from research.writing.report import research_step, write_report
from research.writing.row import RowWriter, message_for
from research.writing.table import write_table
from research.writing.watch import run_watch

# What a watched question may refer to, as "the second one" does.
EARLIER_EXCHANGES = 3
# Beside the first answer, whose pages are always read again.
CHANGES_RECHECKED = 10


def text_of(step: Step) -> str:
    task = step.task
    if isinstance(task, Watch):
        return task.reply.message.text
    if step.role == Step.Role.ITEM:
        return message_for(task, step.label) if task.is_table else step.label
    return task.message.text


def assignment_for(step: Step) -> Assignment:
    task = step.task
    if isinstance(task, Watch):
        return _for_watch(task)
    question = task.message.text
    if step.role == Step.Role.PLAN:
        given = plans.plan_of(task)
        wanted = {name: most for name, most in plans.limits(task.kind).items() if not given[name]}
        return Assignment(partial(draft_plan, task.kind, wanted, given), [question])
    if step.role == Step.Role.ITEM:
        write = RowWriter(task, step.label).write if task.is_table else partial(research_step, question)
        return Assignment(write, plans.typed_texts(task, step.label))
    return _for_result(task)


def _for_result(study: Study) -> Assignment:
    steps = list(study.steps.filter(role=Step.Role.ITEM).select_related("answer").defer("answer__html"))
    write = partial(write_table, study, steps) if study.is_table else partial(write_report, steps)
    return Assignment(
        write,
        [study.message.text],
        [step.answer for step in steps if step.answer],
        calls_model=not study.is_table,
    )


def _for_watch(watch: Watch) -> Assignment:
    question = watch.reply.message
    changes = watch.runs.filter(changed=True, answer__isnull=False)
    latest = Reply.objects.filter(id__in=changes.values("answer")).order_by("-created_at")[:CHANGES_RECHECKED]
    told = [watch.reply, *list(latest)[::-1]]
    activities = changes.values_list("answer__activity", flat=True)
    known = {
        (each["url"], each["was"])
        for steps in activities
        for step in steps
        for each in step.get("quotations", ())
    }
    # A study's question alone does not say what it covered, so its result is shown too.
    until = "created_at__lte" if question.kind == Message.Kind.STUDY else "created_at__lt"
    earlier = watch.conversation.thread().filter(
        is_report=False, replaced_at=None, **{until: question.created_at}
    )
    messages = list(earlier.order_by("-created_at")[:EARLIER_EXCHANGES])[::-1]
    replies = list(Reply.objects.filter(message__in=messages, status=Status.DONE, retried=False))
    history: list[Json] = []
    for message in messages:
        history.append({"role": "user", "content": message.text})
        answers = (reply for reply in replies if reply.message_id == message.id)
        history += [{"role": "assistant", "content": prompt.renumbered(each, {})} for each in answers]
    typed = [each.text for each in (*messages, question)]
    return Assignment(partial(run_watch, told, known, history), typed, [told[-1], *replies])
