"""A file's pages: reading, editing, history."""

from pathlib import PurePosixPath
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST

from core.errors import Conflict
from core.forms import errors_on_form
from core.paging import page_of, parse_int
from core.text import storable
from documents import markdown
from orgs.auth import MemberRequest, member_page
from projects import access, converted, diffs, files
from projects.crumbs import page_context
from projects.footnotes import link_footnotes
from projects.line_ends import with_line_ends_of
from projects.models import File, FileVersion
from projects.paths import valid_path

# Longer Markdown is shown as plain text, because rendering it would slow the page.
MAX_RENDERED = 60_000


class FileForm(forms.Form):
    path = forms.CharField(help_text="A / makes a folder, as in notes/plan.md.")
    content = forms.CharField(
        required=False, strip=False, widget=forms.Textarea({"rows": 22, "class": "source"})
    )
    version = forms.IntegerField(min_value=0, widget=forms.HiddenInput)
    # Copied from the version that was opened, which may no longer be the latest when the form is saved.
    from_web = forms.BooleanField(required=False, widget=forms.HiddenInput)


def _file(request: MemberRequest, id: UUID, path: str) -> File:
    """The file at this path, or the one that was moved away from it."""
    rows = access.project(request.member, id).files
    found = get_object_or_404(rows, path=storable(path))
    return get_object_or_404(rows, id=found.moved_to_id) if found.moved_to_id else found


def _version(file: File, number: str | None) -> FileVersion:
    return get_object_or_404(file.versions, number=parse_int(number, file.version))


def _redirect_to(request: MemberRequest, file: File) -> HttpResponse:
    query = request.GET.urlencode()
    return redirect(f"{file.get_absolute_url()}?{query}" if query else file)


@member_page
def permalink(request: MemberRequest, id: UUID) -> HttpResponse:
    return _redirect_to(request, access.file(request.member, id))


@member_page
def file(request: MemberRequest, id: UUID, path: str) -> HttpResponse:
    found = _file(request, id, path)
    if found.path != path:
        return _redirect_to(request, found)
    version = _version(found, request.GET.get("version"))
    if "download" in request.GET:
        headers = {"Content-Disposition": content_disposition_header(True, PurePosixPath(path).name) or ""}
        return HttpResponse(version.content, content_type="text/plain; charset=utf-8", headers=headers)
    context = page_context(found.project, path, file=found, version=version, html=_html(version, path))
    return render(request, "projects/file.html", context | {"saved": _saved_from_a_reply(version)})


def _html(version: FileVersion, path: str) -> str:
    """Empty for a file that is shown as plain text."""
    if version.converted:
        return converted.as_html(version.content, version.addresses)
    if path.lower().endswith((".md", ".markdown")) and len(version.content) <= MAX_RENDERED:
        return link_footnotes(markdown.render(version.content, addresses=version.addresses))
    return ""


def _saved_from_a_reply(version: FileVersion) -> FileVersion | None:
    """The version that this one comes from, if that was saved from a reply. A deletion ends the line."""
    earlier = version.file.versions.filter(~Q(origin="") | Q(deleted=True), number__lte=version.number)
    last = earlier.only("file", "origin", "remark").order_by("number").last()
    return last if last and last.origin else None


@member_page
def edit(request: MemberRequest, id: UUID, path: str = "") -> HttpResponse:
    project = access.project(request.member, id)
    last = _file(request, id, path).latest() if path else None
    path = last.file.path if last else ""
    initial = {
        "path": path or request.GET.get("in", ""),
        "content": last.content if last else "",
        "version": last.number if last and not last.deleted else 0,
        "from_web": bool(last and last.from_web and not last.deleted),
    }
    form, their_changes = FileForm(request.POST or None, initial=initial), ""
    if path:
        form.fields["path"].disabled, form.fields["path"].widget = True, forms.HiddenInput()
    if form.is_valid():
        change = _change_from(form.cleaned_data, last)
        try:
            with errors_on_form(form):
                return redirect(files.apply(project, change, author=str(request.member)).file)
        except Conflict as conflict:
            theirs = _file(request, id, valid_path(change.path)).latest()
            if not theirs.deleted and theirs.content == change.content:
                return redirect(theirs.file)  # Save was clicked twice.
            if last is None:
                form.add_error("path", str(conflict.detail))
            else:
                last = theirs
                form.data = request.POST.dict() | {"version": 0 if last.deleted else last.number}
                their_changes = diffs.unified(path, None if last.deleted else last.content, change.content)
    context = page_context(project, path, form=form, last=last, their_changes=their_changes)
    return render(request, "projects/edit.html", context, status=409 if their_changes else 200)


def _change_from(fields: dict[str, Any], last: FileVersion | None) -> files.Change:
    content = with_line_ends_of(last.content if last else "", fields["content"])
    return files.Change(fields["path"], content, fields["version"], fields["from_web"])


@member_page
def history(request: MemberRequest, id: UUID, path: str) -> HttpResponse:
    found = _file(request, id, path)
    new = _version(found, request.GET.get("to"))
    # A move can make the numbers skip.
    old_number = parse_int(request.GET.get("from"), new.number - 1)
    old = found.versions.filter(number__lte=old_number).order_by("number").last()
    old_number = old.number if old else 0
    diff = diffs.unified(
        found.path, *(None if each is None or each.deleted else each.content for each in (old, new))
    )
    page = page_of(request, found.versions.defer("content", "addresses").order_by("-number"))
    context = page_context(
        found.project, found.path, file=found, page=page, diff=diff, old_number=old_number, new=new
    )
    return render(request, "projects/history.html", context)


@require_POST
@member_page
def change(request: MemberRequest, id: UUID, path: str) -> HttpResponse:
    """Restores a version or, with none given, deletes the file."""
    found, base = _file(request, id, path), parse_int(request.POST.get("base"), 0)
    try:
        if "restore" in request.POST:
            files.restore(
                actor=request.member, file=found, number=parse_int(request.POST["restore"], -1), base=base
            )
        else:
            files.apply(found.project, files.Change(found.path, None, base), author=str(request.member))
    except Conflict as conflict:
        messages.error(request, str(conflict.detail))
    except ValidationError as error:
        messages.error(request, error.messages[0])
    return redirect(found)
