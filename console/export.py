"""An organization's data as a zip file, without personal conversations and without secrets."""

import json
from collections.abc import Iterator
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile

from django.core.serializers.json import DjangoJSONEncoder
from django.db.models import F, Q, QuerySet
from django.utils.text import slugify

from agents.models import Agent, Document, Integration, OwnModel
from agents.own_model.actions import FIELDS as OWN_MODEL_FIELDS
from billing.models import Month, StripeSubscription, Subscription, Tally, TokenTally
from conversations.export.markdown import as_markdown
from conversations.models import (
    Approval,
    Attachment,
    AttachmentPage,
    Channel,
    Conversation,
    Message,
    Reply,
    Snapshot,
    SnapshotPage,
)
from gateways.models import Widget
from orgs.models import AuditEvent, Member, Organization
from projects.models import File, FileVersion, Project, ProjectMember
from research.models import Step, Study, Watch
from websearch.models import SearchSettings, SiteRule
from websearch.policy import org_rules


def _shared_conversations() -> QuerySet[Conversation]:
    is_shared = Q(project__isnull=False) | Q(channel__in=(Channel.PLAYGROUND, Channel.WIDGET))
    return Conversation.objects.filter(is_shared, temporary=False)


def _tables() -> Iterator[tuple[str, Any]]:
    shared = _shared_conversations()
    yield "organization", Organization.objects.filter(id__in=Subscription.objects.values("org")).values()
    yield (
        "members",
        Member.objects.values("id", "user__email", "user__name", "role", "is_active", "created_at"),
    )
    # Omit the URL: many MCP servers take their secret in its path or query.
    yield "integrations", Integration.objects.values("id", "name", "tools", "read_only")
    yield "own_model", OwnModel.objects.values(*(each for each in OWN_MODEL_FIELDS if each != "url"))
    yield "agent_helpers", Agent.objects.exclude(helpers=None).values("id", "helpers")
    yield "agent_integrations", Agent.objects.exclude(integrations=None).values("id", "integrations")
    yield "project_agents", Project.objects.exclude(agents=None).values("id", "agents")
    yield "counts", Tally.objects.exclude(kind=Tally.TODAY).values()
    yield "conversations", shared.values()
    yield "messages", Message.objects.filter(conversation__in=shared).values()
    yield "replies", Reply.objects.filter(message__conversation__in=shared).values()
    yield "approvals", Approval.objects.filter(reply__message__conversation__in=shared).values()
    yield "studies", Study.objects.filter(conversation__in=shared).values()
    yield "watches", Watch.objects.filter(conversation__in=shared).values()
    yield (
        "steps",
        Step.objects.filter(Q(study__conversation__in=shared) | Q(watch__conversation__in=shared)).values(),
    )
    attachments = Attachment.objects.filter(conversation__in=shared, is_whole=True)
    yield "attachments", attachments.values()
    yield "attachment_pages", AttachmentPage.objects.filter(document__in=attachments).values()
    snapshots = Snapshot.objects.filter(reply__message__conversation__in=shared)
    yield "snapshots", snapshots.values()
    # While its site is blocked, a snapshot's text is shown to nobody.
    rules = org_rules()
    blocked = [id for id, hosts in snapshots.values_list("id", "hosts") if not rules.allows_all(hosts)]
    yield (
        "snapshot_pages",
        SnapshotPage.objects.filter(document__in=snapshots).exclude(document__in=blocked).values(),
    )
    yield "files", File.objects.values(*(each.attname for each in File._meta.fields if each.name != "terms"))
    exported_in_full: dict[str, Any] = {
        "subscription": Subscription,
        "stripe_subscriptions": StripeSubscription,
        "months": Month,
        "tokens": TokenTally,
        "web_search": SearchSettings,
        "sites": SiteRule,
        "agents": Agent,
        "knowledge": Document,
        "widgets": Widget,
        "projects": Project,
        "project_members": ProjectMember,
        "file_versions": FileVersion,
        "audit_log": AuditEvent,
    }
    yield from ((name, model.objects.values()) for name, model in exported_in_full.items())


def write_archive(target: IO[bytes]) -> None:
    """Writes every table as JSON Lines, plus readable copies of the files and conversations."""
    with ZipFile(target, "w", ZIP_DEFLATED) as archive:
        for name, rows in _tables():
            with archive.open(f"data/{name}.jsonl", "w", force_zip64=True) as table:
                for row in rows.iterator(chunk_size=50):
                    table.write(json.dumps(row, cls=DjangoJSONEncoder, ensure_ascii=False).encode() + b"\n")
        latest = FileVersion.objects.filter(number=F("file__version"), deleted=False)
        for version in latest.select_related("file__project").iterator(chunk_size=50):
            project = version.file.project
            archive.writestr(
                f"files/{_file_name(project.name, project.id)}/{version.file.path}", version.content
            )
        for conversation in _shared_conversations().iterator():
            name = _file_name(conversation.title, conversation.id)
            archive.writestr(f"conversations/{name}.md", as_markdown(conversation))


def _file_name(title: str, id: object) -> str:
    return f"{slugify(title, allow_unicode=True)[:50]}-{id}".lstrip("-")
