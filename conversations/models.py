from datetime import datetime, timedelta
from typing import Any

from django.db import models
from django.utils import timezone

from agents.models import Agent
from orgs.models import Member, OrgOwned

MAX_MESSAGE = 50_000
LEASE = timedelta(seconds=20)

JsonList = list[dict[str, Any]]


class Conversation(OrgOwned):
    owner = models.ForeignKey(Member, models.CASCADE, related_name="+", db_index=False)
    title = models.CharField(max_length=200, blank=True)
    last_agent = models.CharField(max_length=40, blank=True)
    updated_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["owner", "-updated_at"])]

    def __str__(self) -> str:
        return self.title or "New conversation"

    def get_absolute_url(self) -> str:
        return f"/c/{self.id}/"


class Message(OrgOwned):
    """What a person wrote."""

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="messages", db_index=False)
    author = models.ForeignKey(Member, models.CASCADE, related_name="+")
    text = models.TextField()

    class Meta:
        indexes = [models.Index(fields=["conversation", "created_at"])]


class Status(models.TextChoices):
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    STOPPED = "stopped"
    HELD = "held"


def new_lease() -> datetime:
    return timezone.now() + LEASE


class Reply(OrgOwned):
    """What an agent answered to a message."""

    message = models.ForeignKey(Message, models.CASCADE, related_name="replies")
    agent = models.ForeignKey(Agent, models.SET_NULL, null=True, related_name="+")
    handle = models.CharField(max_length=40)
    status = models.CharField(max_length=10, choices=Status, default=Status.RUNNING)
    text = models.TextField(blank=True)
    html = models.TextField(blank=True)
    sources: "models.JSONField[JsonList]" = models.JSONField(default=list)
    notices: "models.JSONField[JsonList]" = models.JSONField(default=list)
    activity: "models.JSONField[JsonList]" = models.JSONField(default=list)
    claims: "models.JSONField[JsonList]" = models.JSONField(default=list)
    from_web = models.BooleanField(default=False)
    lease_until = models.DateTimeField(default=new_lease)
    stop_requested = models.BooleanField(default=False)
    # Retry keeps the earlier attempt for the reader, but no model sees it again.
    retried = models.BooleanField(default=False)

    class Meta:
        ordering = ["created_at"]
        verbose_name_plural = "replies"

    @property
    def is_running(self) -> bool:
        return self.status == Status.RUNNING

    @property
    def text_with_sources(self) -> str:
        sources = "\n".join(f"[{each['number']}] {each['title']}: {each['url']}" for each in self.sources)
        return f"{self.text}\n\n{sources}".strip()
