from datetime import datetime, timedelta

from django.db import models
from django.utils import timezone

from agents.models import Agent, Integration
from conversations.models.chat import Reply
from orgs.models import OrgOwned


def new_expiry() -> datetime:
    return timezone.now() + timedelta(days=7)


class Approval(OrgOwned):
    """A file change or integration call that the gate held for a person to decide. Its content is fixed."""

    PENDING, APPROVED, REJECTED, EXPIRED = "pending", "approved", "rejected", "expired"
    # It can no longer apply. `outcome` says why.
    WITHDRAWN = "withdrawn"

    reply = models.ForeignKey(Reply, models.CASCADE, related_name="approvals")
    agent = models.CharField(max_length=40)
    # The agent itself, whose handle may change. Null once it is deleted, and in rows from 0.1.0.
    proposer = models.ForeignKey(Agent, models.SET_NULL, null=True, related_name="+")
    asked_by = models.CharField(max_length=254)
    hosts: "models.JSONField[list[str]]" = models.JSONField(default=list)
    decision = models.CharField(max_length=10, default=PENDING)
    decided_by = models.CharField(max_length=254, blank=True)
    expires_at = models.DateTimeField(default=new_expiry)

    # A file change
    path = models.CharField(max_length=255, blank=True)
    base_version = models.PositiveIntegerField(default=0)
    content = models.TextField(blank=True)
    deletes = models.BooleanField(default=False)
    addresses: "models.JSONField[list[str]]" = models.JSONField(default=list)
    diff = models.TextField(blank=True)

    # An integration call
    integration = models.ForeignKey(Integration, models.SET_NULL, null=True, related_name="+")
    tool = models.CharField(max_length=200, blank=True)
    label = models.CharField(max_length=64, blank=True)
    # The JSON as text, so that the database keeps it exactly.
    arguments = models.TextField(blank=True)
    outcome = models.TextField(blank=True)

    class Meta:
        ordering = ["created_at"]
        indexes = [models.Index(fields=["org", "decision", "expires_at"])]

    def __str__(self) -> str:
        return self.path or self.label

    @property
    def status(self) -> str:
        has_expired = self.decision == self.PENDING and self.expires_at <= timezone.now()
        return self.EXPIRED if has_expired else self.decision

    @property
    def verb(self) -> str:
        if not self.path:
            return "Call"
        if self.deletes:
            return "Delete"
        return "Change" if self.base_version else "Create"
