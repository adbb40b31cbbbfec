from datetime import datetime, timedelta
from typing import Any

from django.db import models
from django.utils import timezone

from agents.models import Agent
from orgs.models import Member, OrgOwned
from projects.models import Project

MAX_MESSAGE = 50_000
LEASE = timedelta(seconds=20)

JsonList = list[dict[str, Any]]


class Channel(models.TextChoices):
    """Where a conversation takes place."""

    APP = "app"
    PLAYGROUND = "playground"
    WIDGET = "widget"
    API = "api"


class Conversation(OrgOwned):
    # Who started it. Null for a widget visitor.
    owner = models.ForeignKey(Member, models.CASCADE, null=True, related_name="+", db_index=False)
    project = models.ForeignKey(
        Project, models.CASCADE, null=True, related_name="conversations", db_index=False
    )
    channel = models.CharField(max_length=10, choices=Channel, default=Channel.APP, db_column="door")
    # The one agent of a playground or widget chat.
    agent = models.ForeignKey(Agent, models.CASCADE, null=True, related_name="+", db_index=False)
    temporary = models.BooleanField(default=False)
    title = models.CharField(max_length=200, blank=True)
    updated_at = models.DateTimeField(default=timezone.now)
    # Saves each reply a query.
    has_attachments = models.BooleanField(default=False)

    class Meta:
        indexes = [
            models.Index(fields=["owner", "-updated_at"]),
            models.Index(fields=["project", "-updated_at"]),
            models.Index(fields=["agent", "-updated_at"]),
            models.Index(fields=["created_at"], condition=models.Q(temporary=True), name="temporary_chats"),
        ]

    def __str__(self) -> str:
        return self.title or "New conversation"

    def get_absolute_url(self) -> str:
        return f"/c/{self.id}/"

    def thread(self) -> "models.QuerySet[Message]":
        return self.messages.exclude(kind=Message.Kind.STEP)

    def attached(self) -> "models.QuerySet[Any]":
        if not self.has_attachments:
            return self.attachments.none()
        return self.attachments.filter(is_whole=True).order_by("created_at")


class Message(OrgOwned):
    """A person's message or, with `is_report`, the outcome of an integration call that they approved."""

    class Kind(models.TextChoices):
        ORDINARY = ""
        # The question of a report or a table. Its reply is the study's result.
        STUDY = "study"
        # Sent for the person by a study or a watch. It is in no thread and no history.
        STEP = "step"

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="messages", db_index=False)
    author = models.ForeignKey(Member, models.CASCADE, null=True, related_name="+")
    text = models.TextField()
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.ORDINARY, blank=True)
    is_report = models.BooleanField(default=False)
    # Its author had chosen "No agent", which then stays their choice in this conversation.
    no_agent_chosen = models.BooleanField(default=False)
    # When it, or a message before it, was edited. It is kept for the reader, but no model sees it again.
    replaced_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [models.Index(fields=["conversation", "created_at"])]


class Status(models.TextChoices):
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    STOPPED = "stopped"
    HELD = "held"


class Check(models.TextChoices):
    """How far the second reader has come."""

    OFF = "off"
    PENDING = "pending"
    DONE = "done"
    FAILED = "failed"


def new_lease() -> datetime:
    return timezone.now() + LEASE


class Reply(OrgOwned):
    """What an agent answered to a message."""

    message = models.ForeignKey(Message, models.CASCADE, related_name="replies")
    agent = models.ForeignKey(Agent, models.SET_NULL, null=True, related_name="+", db_index=False)
    handle = models.CharField(max_length=40)
    status = models.CharField(max_length=10, choices=Status, default=Status.RUNNING)
    text = models.TextField(blank=True)
    html = models.TextField(blank=True)
    sources: "models.JSONField[JsonList]" = models.JSONField(default=list)
    notices: "models.JSONField[JsonList]" = models.JSONField(default=list)
    activity: "models.JSONField[JsonList]" = models.JSONField(default=list)
    claims: "models.JSONField[JsonList]" = models.JSONField(default=list)
    check_status = models.CharField(max_length=10, choices=Check, default=Check.OFF)
    # When its pages were last read again, and when a reading that is under way began.
    rechecked_at = models.DateTimeField(null=True)
    recheck_started_at = models.DateTimeField(null=True)
    # While it is held: its text, html, sources and claims, and the problems that were found.
    held: "models.JSONField[dict[str, Any]]" = models.JSONField(default=dict)
    model = models.TextField(blank=True)
    # A TokenUsage, summed over every model call for this reply.
    usage: "models.JSONField[dict[str, Any]]" = models.JSONField(default=dict)
    from_web = models.BooleanField(default=False)
    # Web text arrived while its message was being answered.
    exposed = models.BooleanField(default=False)
    # A widget visitor's rating: 1 for helpful, -1 for not helpful.
    rating = models.SmallIntegerField(default=0)
    # Renewed while it is written, checked or checked again.
    lease_until = models.DateTimeField(default=new_lease)
    stop_requested = models.BooleanField(default=False)
    # Retry keeps the earlier attempt for the reader, but no model sees it again.
    retried = models.BooleanField(default=False)

    class Meta:
        ordering = ["created_at"]
        verbose_name_plural = "replies"
        indexes = [
            models.Index(fields=["org"], condition=models.Q(status="held"), name="held_replies"),
            models.Index(fields=["agent", "rating"]),
        ]

    @property
    def is_running(self) -> bool:
        return self.status == Status.RUNNING

    @property
    def is_whole(self) -> bool:
        """Whether it answered with all that it needed, and so may replace an earlier attempt."""
        was_hindered = any(notice["code"] != "query_screened" for notice in self.notices)
        return self.status == Status.DONE and (bool(self.sources) or not was_hindered)

    @property
    def cites_the_web(self) -> bool:
        return any(source["kind"] == "web" for source in self.sources)

    @property
    def is_being_checked(self) -> bool:
        return self.check_status == Check.PENDING or bool(self.recheck_started_at)

    @property
    def recheck(self) -> dict[str, Any] | None:
        at = self.recheck_started_at or self.rechecked_at
        return {"status": "pending" if self.recheck_started_at else "done", "at": at} if at else None
