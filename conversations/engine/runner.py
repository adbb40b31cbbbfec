"""Runs the tasks that write replies, independently of any request. There is one runner per process."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db import DatabaseError

from agents.llm.errors import ModelError
from billing.tokens import BudgetSpent
from conversations.engine import leases, slots, snapshots, store
from conversations.engine.answer import answer
from conversations.engine.checks import check
from conversations.engine.context import AccessEnded, MessageContext
from conversations.engine.draft import Draft
from conversations.engine.feeds import feeds
from conversations.engine.meter import Meter
from conversations.engine.recheck import recheck
from conversations.models import Channel, Check, Reply, Status
from core import metrics
from core.bus import bus
from core.logs import describe_error, request_id
from core.threads import compute, in_org
from orgs import access
from websearch import outbound
from websearch.notices import Notice

log = logging.getLogger(__name__)

SAVE_INTERVAL = 3.0
# At shutdown: the time for replies to finish, and then the time for saving those that did not.
GRACE_SECONDS, SAVE_SECONDS = 30, 5
ACCESS_ENDED = Notice("model_error", "This reply stopped, because the person who asked no longer has access.")


@dataclass(slots=True)
class Job:
    context: MessageContext
    draft: Draft
    task: asyncio.Task[None]
    if_cancelled: Status = Status.STOPPED
    last_saved_event: int = 0


class Runner:
    def __init__(self) -> None:
        self.jobs: dict[UUID, Job] = {}
        # The second readings and rechecks that are under way, with their organization and reply.
        self._checks: dict[asyncio.Task[None], tuple[UUID, UUID]] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._grace: asyncio.TimerHandle | None = None
        bus.handlers["stop"] = lambda reply: self._cancel(UUID(reply))
        access.on_change.append(self._judge_access)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        saving = asyncio.create_task(self._save_periodically())
        try:
            async with bus.connected():
                with leases.renewing(self._leased, partial(bus.soon, self._lease_lost)):
                    try:
                        yield
                    finally:
                        await self._drain()
        finally:
            saving.cancel()
            await outbound.close()

    def start(self, context: MessageContext, replies: list[Reply]) -> None:
        """Starts writing one message's replies, one after another. Thread-safe."""
        bus.soon(self._start, context, replies, request_id.get())

    async def run(self, context: MessageContext, reply: Reply) -> None:
        """Writes an assignment's reply, which takes none of chat's slots. Returns once it is checked."""
        await asyncio.wait(self._start(context, [reply], ""))
        if checks := [task for task, (_, checked) in self._checks.items() if checked == reply.id]:
            await asyncio.wait(checks)

    @property
    def is_stopping(self) -> bool:
        return self._grace is not None

    def stop(self, reply_id: UUID) -> None:
        """Stops the reply, whichever process is writing it. Thread-safe."""
        bus.broadcast("stop", reply=str(reply_id))

    def recheck(self, reply: Reply) -> None:
        """Thread-safe."""
        bus.soon(lambda: self._start_check(reply, recheck(reply.org_id, reply.id)))

    def has_room_to_check(self, org_id: UUID) -> bool:
        """Checks hold no slot, so that they never keep a message out. They have a limit of their own."""
        orgs = [org for org, _ in list(self._checks.values())]
        return orgs.count(org_id) < (settings.MAX_RUNNING_REPLIES - len(orgs)) * 3

    def _leased(self) -> list[UUID]:
        return list({*list(self.jobs), *(reply_id for _, reply_id in list(self._checks.values()))})

    def _start_check(self, reply: Reply, work: Coroutine[Any, Any, None]) -> None:
        async def logged() -> None:
            try:
                await work
            except Exception as error:
                _log_failure("A reply's check could not be finished", error)

        task = self._track(logged())
        self._checks[task] = reply.org_id, reply.id
        task.add_done_callback(self._checks.pop)

    def _start(self, context: MessageContext, replies: list[Reply], request: str) -> list[asyncio.Task[None]]:
        request_id.set(request)
        earlier: list[asyncio.Task[None]] = []
        for reply in replies:
            draft = Draft(feeds.open(reply.id), context.gate)
            task = asyncio.create_task(_answer_after(list(earlier), context, reply, draft))
            self.jobs[reply.id] = Job(context, draft, task)
            earlier.append(self._track(self._run_and_save(reply)))
        return earlier

    def _track(self, coroutine: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(coroutine)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    def _cancel(self, reply_id: UUID) -> None:
        if job := self.jobs.get(reply_id):
            job.task.cancel()

    def _lease_lost(self, reply_id: UUID) -> None:
        self._cancel(reply_id)
        for task, (_, checked) in self._checks.items():
            if checked == reply_id and not task.cancelling():
                task.cancel()

    def _judge_access(self, org_id: UUID) -> None:
        async def stop_unless_allowed(job: Job) -> None:
            if job.context.access and not await job.context.access.holds() and not job.task.done():
                job.draft.notice(ACCESS_ENDED)
                job.task.cancel()

        for job in self.jobs.values():
            if job.context.org_id == org_id:
                self._track(stop_unless_allowed(job))

    async def _run_and_save(self, reply: Reply) -> None:
        """However the work ends, the reply is saved and its readers are told."""
        job, started = self.jobs[reply.id], time.monotonic()
        metrics.RUNNING.inc()
        try:
            status = await _outcome(job)
            metrics.REPLIES.labels(status.value).inc()
            metrics.REPLY_SECONDS.observe(time.monotonic() - started)
            await _keep_pages(reply, job.draft)
            fields = await compute(reply.org_id, job.draft.cost_of_finishing(), job.draft.finish)
            may_check = status == Status.DONE and _is_for_second_reader(reply, job.draft)
            saved = await _save(reply, fields | {"status": status}, job, may_check)
            job.draft.feed.close(saved)
            if saved["check"] == Check.PENDING and self.has_room_to_check(reply.org_id):
                self._start_check(reply, check(reply, job.draft))
            elif saved["check"] == Check.PENDING:
                await in_org(
                    reply.org_id,
                    store.finish_check,
                    reply.id,
                    {"check_status": Check.FAILED},
                    job.draft.meter,
                )
        except Exception as error:
            _log_failure("A reply could not be saved", error)
        finally:
            del self.jobs[reply.id]
            metrics.RUNNING.dec()
            if not job.context.assignment:
                slots.release(reply.org_id)
            feeds.retire(reply.id)

    async def _save_periodically(self) -> None:
        while True:
            await asyncio.sleep(SAVE_INTERVAL)
            changed: defaultdict[UUID, dict[UUID, tuple[dict[str, Any], Meter]]] = defaultdict(dict)
            for reply_id, job in self.jobs.items():
                if job.last_saved_event != job.draft.feed.last_id or job.draft.meter.uncounted:
                    job.last_saved_event = job.draft.feed.last_id
                    changed[job.context.org_id][reply_id] = job.draft.progress(), job.draft.meter
            saves = (in_org(org_id, store.save_progress, drafts) for org_id, drafts in changed.items())
            for error in filter(None, await asyncio.gather(*saves, return_exceptions=True)):
                _log_failure("Running replies could not be saved", error)

    def begin_shutdown(self) -> asyncio.TimerHandle:
        """Starts the shutdown grace period. It ends before streams close, so readers get a last event."""
        self._grace = self._grace or asyncio.get_running_loop().call_later(GRACE_SECONDS, self._interrupt)
        return self._grace

    def _interrupt(self) -> None:
        for job in self.jobs.values():
            job.if_cancelled = Status.FAILED
            job.task.cancel()
        for task in self._checks:
            task.cancel()

    async def _drain(self) -> None:
        grace = self.begin_shutdown()
        # A reply that ends meanwhile starts its check.
        while self._tasks and (left := grace.when() + SAVE_SECONDS - asyncio.get_running_loop().time()) > 0:
            await asyncio.wait(self._tasks, timeout=left)
        grace.cancel()
        self._grace = None


async def _answer_after(
    earlier: list[asyncio.Task[None]], context: MessageContext, reply: Reply, draft: Draft
) -> None:
    if earlier:
        await asyncio.wait(earlier)
    await answer(context, reply, draft, is_first=context.opens_conversation and not earlier)


async def _outcome(job: Job) -> Status:
    await asyncio.wait([job.task])
    if job.task.cancelled():
        if job.if_cancelled == Status.FAILED:
            job.draft.notice(store.INTERRUPTED)
        return job.if_cancelled
    error = job.task.exception()
    if error is None:
        return Status.HELD if job.draft.held else Status.DONE
    if BaseExceptionGroup("", [error]).subgroup(AccessEnded):  # A helper's comes in a group.
        job.draft.notice(ACCESS_ENDED)
        return Status.STOPPED
    if isinstance(error, BudgetSpent):
        job.draft.notice(Notice("token_limit", str(error)))
    elif isinstance(error, ModelError):
        log.warning("A reply failed: %s", error.cause.name.lower())
        job.draft.notice(Notice("model_error", str(error)))
    else:
        _log_failure("A reply failed", error)
        job.draft.notice(Notice("model_error", "Something went wrong in Citewell while it wrote this reply."))
    return Status.FAILED


def _is_for_second_reader(reply: Reply, draft: Draft) -> bool:
    """A widget's visitor and an OpenAI client would never see its verdicts."""
    is_seen = reply.message.conversation.channel in (Channel.APP, Channel.PLAYGROUND)
    is_due = draft.claims and draft.needs_second_reader and draft.check_status == Check.OFF
    return bool(is_seen and is_due and draft.models and draft.models.is_set)


async def _keep_pages(reply: Reply, draft: Draft) -> None:
    cited = (draft.held or draft).sources.cited
    if any(source.page for source in cited):
        try:
            await in_org(reply.org_id, snapshots.keep_cited, reply, cited)
        except DatabaseError as error:
            _log_failure("A reply's pages could not be kept", error)
            draft.step("keep_pages", "").end("failed", "Could not keep the cited pages")


async def _save(reply: Reply, fields: dict[str, Any], job: Job, may_check: bool) -> dict[str, Any]:
    finish = partial(
        in_org,
        reply.org_id,
        store.finish,
        reply,
        fields,
        job.draft.meter,
        is_retry=job.context.is_retry,
        may_check=may_check,
    )
    # Retry for long enough to outlast a database restart.
    for wait in (0.5, 1, 2, 4, 8, 15):
        try:
            return await finish()
        except DatabaseError:
            await asyncio.sleep(wait)
    return await finish()


def _log_failure(what: str, error: BaseException) -> None:
    log.error("%s: %s", what, describe_error(error))


runner = Runner()
