from datetime import tzinfo
from typing import Any
from zoneinfo import ZoneInfo

from django.db import models

from agents.models import MAX_SEARCHES, Agent
from conversations.models import Conversation, Message, Reply
from orgs.models import Member, OrgOwned

# At most.
RUNS_A_MONTH = {"day": 31, "week": 5, "month": 1}


class Task(OrgOwned):
    """What a person has an agent do while they are away. Its steps run as that person."""

    owner = models.ForeignKey(Member, models.CASCADE, related_name="+")
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="+")
    agent = models.ForeignKey(Agent, models.SET_NULL, null=True, related_name="+")
    handle = models.CharField(max_length=40)
    time_zone = models.CharField(max_length=64)
    # Why it stopped or paused by itself: a code and a detail.
    notice: "models.JSONField[dict[str, str]]" = models.JSONField(default=dict)

    class Meta:
        abstract = True

    @property
    def zone(self) -> tzinfo:
        return ZoneInfo(self.time_zone)

    @property
    def searches_a_step(self) -> int:
        return self.agent.max_searches if self.agent else MAX_SEARCHES


class Study(Task):
    """A report or a table."""

    class Kind(models.TextChoices):
        REPORT = "report"
        TABLE = "table"

    class Status(models.TextChoices):
        PLANNING = "planning"
        PLANNED = "planned"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        STOPPED = "stopped"

    # Its question. The result is a reply to it.
    message = models.OneToOneField(Message, models.CASCADE, related_name="study")
    kind = models.CharField(max_length=10, choices=Kind)
    status = models.CharField(max_length=10, choices=Status)
    # The plan: a report's steps, or a table's rows and columns.
    items: "models.JSONField[list[str]]" = models.JSONField(default=list)
    columns: "models.JSONField[list[str]]" = models.JSONField(default=list)
    # What a model wrote into the plan, however it was edited since.
    drafted: "models.JSONField[list[str]]" = models.JSONField(default=list)
    # From then on, the plan never changes.
    started_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name_plural = "studies"

    def get_absolute_url(self) -> str:
        return f"/studies/{self.id}/"

    @property
    def is_table(self) -> bool:
        return self.kind == self.Kind.TABLE

    @property
    def is_active(self) -> bool:
        return self.status in (self.Status.PLANNING, self.Status.RUNNING)

    @property
    def has_plan(self) -> bool:
        return bool(self.items and (self.columns or not self.is_table))

    @property
    def max_searches(self) -> int:
        return len(self.items) * self.searches_a_step


class Watch(Task):
    class Every(models.TextChoices):
        DAY = "day"
        WEEK = "week"
        MONTH = "month"

    reply = models.ForeignKey(Reply, models.CASCADE, related_name="watches")
    every = models.CharField(max_length=10, choices=Every)
    # In its time zone. The date gives the day of the week or the month.
    at = models.TimeField()
    since = models.DateField()
    # Null while it is paused.
    next_run_at = models.DateTimeField(null=True, db_index=True)
    # Runs that have failed in a row.
    failures = models.PositiveSmallIntegerField(default=0)

    class Meta:
        verbose_name_plural = "watches"

    def get_absolute_url(self) -> str:
        return f"/watches/{self.id}/"

    @property
    def is_paused(self) -> bool:
        return self.next_run_at is None

    @property
    def max_searches(self) -> int:
        """In a month."""
        return RUNS_A_MONTH[self.every] * self.searches_a_step


class Step(OrgOwned):
    """One reply that a study or a watch needs. Those that wait are the queue."""

    class Role(models.TextChoices):
        PLAN = "plan"
        # One of a report's steps, or a table's row.
        ITEM = "item"
        RESULT = "result"
        WATCH = "watch"

    class Status(models.TextChoices):
        WAITING = "waiting"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        STOPPED = "stopped"

    ACTIVE = (Status.WAITING, Status.RUNNING)

    # If the running ones went first, the waiting ones would begin in their place.
    is_erased_with_owner = True

    study = models.ForeignKey(Study, models.CASCADE, null=True, related_name="steps")
    watch = models.ForeignKey(Watch, models.CASCADE, null=True, related_name="runs")
    role = models.CharField(max_length=10, choices=Role)
    # An item's place in the plan, from 1.
    number = models.PositiveSmallIntegerField(default=0)
    status = models.CharField(max_length=10, choices=Status, default=Status.WAITING)
    # Why it is not done.
    problem = models.TextField(blank=True)
    message = models.ForeignKey(Message, models.SET_NULL, null=True, related_name="+")
    # The latest attempt, and the latest that can be used. A failed attempt loses nothing.
    reply = models.ForeignKey(Reply, models.SET_NULL, null=True, related_name="+")
    answer = models.ForeignKey(Reply, models.SET_NULL, null=True, related_name="+")
    # Since a person last asked for it: how often a process died under it, and the searches lost with that.
    interruptions = models.PositiveSmallIntegerField(default=0)
    lost_searches = models.PositiveSmallIntegerField(default=0)
    # Of the attempts before the latest.
    earlier_searches = models.PositiveIntegerField(default=0)
    earlier_tokens = models.PositiveBigIntegerField(default=0)
    # What a watch's run found. Null until it is done.
    changed = models.BooleanField(null=True)

    class Meta:
        ordering = ["number", "created_at"]
        indexes = [models.Index(fields=["status"])]
        constraints = [models.UniqueConstraint(fields=["study", "role", "number"], name="one_step_a_place")]

    @property
    def task(self) -> Study | Watch:
        task = self.study or self.watch
        assert task is not None
        return task

    @property
    def label(self) -> str:
        return self.study.items[self.number - 1] if self.study and self.number else ""

    @property
    def searches(self) -> int:
        return self.earlier_searches + (searches_of(self.reply) if self.reply else 0)

    @property
    def tokens(self) -> int:
        usage = self.reply.usage if self.reply else {}
        return self.earlier_tokens + usage.get("input_tokens", 0) + usage.get("output_tokens", 0)


def searches_of(reply: Reply) -> int:
    return sum(each["tool"] == "web_search" and each["status"] != "failed" for each in reply.activity)


def reported(reply: Reply | None, tool: str) -> dict[str, Any]:
    """What a step hands in is kept in its reply's activity, so that one write saves both."""
    return next((each for each in reversed(reply.activity) if each["tool"] == tool), {}) if reply else {}
