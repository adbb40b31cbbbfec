"""Withdraws the approvals that can no longer apply. Whatever shows or decides approvals calls this first."""

from django.db.models import Case, Exists, OuterRef, Q, QuerySet, TextField, Value, When
from django.db.models.functions import Concat

from agents.models import Agent
from conversations.models import Approval
from projects.models import File


def withdraw(approvals: QuerySet[Approval], why: str) -> None:
    approvals.filter(decision=Approval.PENDING).update(decision=Approval.WITHDRAWN, outcome=why)


def withdraw_outdated(approvals: QuerySet[Approval]) -> int:
    """Returns how many are still pending."""
    pending = approvals.filter(decision=Approval.PENDING)
    if not pending.exists():  # Every page asks, and building the query below takes a sixth of its time.
        return 0
    files = File.objects.filter(
        project=OuterRef("reply__message__conversation__project"), path=OuterRef("path"), deleted=False
    )
    is_unchanged = Exists(files.filter(version=OuterRef("base_version"))) | (
        Q(base_version=0) & ~Exists(files)
    )
    may_call = Agent.active().filter(integrations=OuterRef("integration"))
    is_offered = Exists(may_call.filter(id=OuterRef("proposer"))) | (
        Q(proposer=None) & Exists(may_call.filter(handle=OuterRef("agent")))
    )
    obstacle = Case(
        When(
            ~Q(path="") & ~is_unchanged,
            then=Concat("path", Value(" has changed since."), output_field=TextField()),
        ),
        When(~Q(tool="") & ~is_offered, then=Value("The agent no longer has this integration.")),
        default=Value(""),
        output_field=TextField(),
    )
    judged = list(pending.annotate(why=obstacle).values_list("id", "why"))
    for why in {why for _, why in judged if why}:
        withdraw(Approval.objects.filter(id__in=[id for id, reason in judged if reason == why]), why)
    return sum(not why for _, why in judged)
