"""The "Your data" page: conversation retention, the export, and deleting the organization."""

import asyncio
from collections.abc import AsyncIterator
from datetime import timedelta
from tempfile import TemporaryFile
from typing import IO
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.views.decorators.http import require_POST
from django_scopes import scope

from console.actions import delete_organization, set_retention
from console.export import write_archive
from conversations.models import Conversation
from core.edit_form import EditForm
from core.forms import errors_on_form
from core.threads import LONG_JOBS, on_thread
from orgs.admin_site import site
from orgs.audit import record
from orgs.auth import MemberRequest


class RetentionForm(EditForm):
    days = forms.IntegerField(
        label="Days to keep a conversation after its last message",
        help_text="Empty keeps them for ever. It applies to every kind of conversation.",
        required=False,
        min_value=1,
        max_value=36_500,
    )


class DeleteForm(forms.Form):
    slug = forms.CharField(widget=forms.TextInput({"autocomplete": "off"}))


@site.page("data/")
def your_data(request: MemberRequest) -> HttpResponse:
    org, is_deletion = request.member.org, "slug" in request.POST
    retention = RetentionForm(None if is_deletion else request.POST or None, initial={"days": org.keep_days})
    deletion = DeleteForm(request.POST if is_deletion else None)
    deletion.fields["slug"].label = f"Type {org.slug} to confirm"
    if deletion.is_valid():
        with errors_on_form(deletion):
            delete_organization(actor=request.member, typed_slug=deletion.cleaned_data["slug"])
            messages.success(request, f"{org} and all its data have been deleted.")
            return redirect("/")

    would_erase = 0
    if retention.is_valid():
        days = retention.cleaned_data["days"]
        if days:
            would_erase = Conversation.objects.filter(updated_at__lt=timezone.now() - timedelta(days)).count()
        if not would_erase or request.POST.get("confirmed") == str(days):
            set_retention(actor=request.member, days=days)
            messages.success(request, "Saved.")
            return redirect(request.path)
    context = {"retention": retention, "deletion": deletion, "would_erase": would_erase}
    return site.render(request, "console/data.html", "Your data", **context)


@site.page("data/export/")
@require_POST
def export_organization(request: MemberRequest) -> StreamingHttpResponse:
    org = request.member.org
    record(request.member, "organization.exported", org)
    headers = {"Content-Disposition": f'attachment; filename="citewell-{org.slug}.zip"'}
    return StreamingHttpResponse(_archive(org.id), content_type="application/zip", headers=headers)


async def _archive(org_id: UUID) -> AsyncIterator[bytes]:
    def write(file: IO[bytes]) -> None:
        with scope(org=org_id):
            write_archive(file)
        file.seek(0)

    with TemporaryFile() as file:
        await on_thread(LONG_JOBS, org_id, write, file)
        while chunk := await asyncio.to_thread(file.read, 2**18):
            yield chunk
