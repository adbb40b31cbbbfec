"""A project's files: folders, reading, editing, history."""

from collections import Counter
from pathlib import PurePosixPath
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import Http404, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST

from core.deferred import DeferredResponse
from core.errors import Conflict
from core.forms import errors_on_form
from core.paging import page_of, parse_int
from core.text import one_line, storable
from documents import markdown
from orgs.auth import MemberRequest, member_page
from projects import access, diffs, files, uploads
from projects.footnotes import link_footnotes
from projects.line_ends import with_line_ends_of
from projects.models import File, FileVersion, Project
from projects.paths import folders_of, valid_path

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


def _context(project: Project, path: str, **more: Any) -> dict[str, Any]:
    crumbs = [(each, each.rpartition("/")[2]) for each in folders_of(path)]
    return {"project": project, "tab": "files", "crumbs": crumbs, "name": path.rpartition("/")[2], **more}


def _file(request: MemberRequest, id: UUID, path: str) -> File:
    return get_object_or_404(access.project(request.member, id).files, path=storable(path))


def _version(file: File, number: str | None) -> FileVersion:
    return get_object_or_404(file.versions, number=parse_int(number, file.version))


@member_page
def folder(request: MemberRequest, id: UUID) -> HttpResponse:
    project = access.project(request.member, id)
    shows_deleted, words = "deleted" in request.GET, one_line(request.GET.get("q", ""))
    path = "" if shows_deleted else storable(request.GET.get("in", "")).strip("/")
    found = project.files.filter(deleted=True) if shows_deleted else files.inside(project, path)
    start = len(path) + 1 if path else 0
    # Not `icontains`, which on SQLite knows the case of ASCII letters only.
    every, wanted = found.values_list("path", flat=True), words.casefold()
    paths = sorted((each for each in every if wanted in each.casefold()), key=str.casefold)
    is_flat = bool(words) or shows_deleted
    folders = Counter(each[start:].partition("/")[0] for each in paths if "/" in each[start:] and not is_flat)
    entries = list(folders.items())
    entries += [(each[start:], 0) for each in paths if is_flat or "/" not in each[start:]]

    page, prefix = page_of(request, entries), f"{path}/" if path else ""
    rows = {file.path: file for file in project.files.filter(path__in=[prefix + name for name, _ in page])}
    shown = [(name, count, prefix + name, rows.get(prefix + name)) for name, count in page]
    context = _context(
        project, path, page=page, entries=shown, prefix=prefix, words=words, shows_deleted=shows_deleted
    )
    return render(request, "projects/folder.html", context)


@member_page
def file(request: MemberRequest, id: UUID, path: str) -> HttpResponse:
    found = _file(request, id, path)
    version = _version(found, request.GET.get("version"))
    if "download" in request.GET:
        headers = {"Content-Disposition": content_disposition_header(True, PurePosixPath(path).name) or ""}
        return HttpResponse(version.content, content_type="text/plain; charset=utf-8", headers=headers)
    is_markdown = path.lower().endswith((".md", ".markdown")) and len(version.content) <= MAX_RENDERED
    html = (
        link_footnotes(markdown.render(version.content, addresses=version.addresses)) if is_markdown else ""
    )
    return render(
        request, "projects/file.html", _context(found.project, path, file=found, version=version, html=html)
    )


@member_page
def edit(request: MemberRequest, id: UUID, path: str = "") -> HttpResponse:
    project = access.project(request.member, id)
    last = _file(request, id, path).latest() if path else None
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
    context = _context(project, path, form=form, last=last, their_changes=their_changes)
    return render(request, "projects/edit.html", context, status=409 if their_changes else 200)


def _change_from(fields: dict[str, Any], last: FileVersion | None) -> files.Change:
    content = with_line_ends_of(last.content if last else "", fields["content"])
    return files.Change(fields["path"], content, fields["version"], fields["from_web"])


@member_page
def history(request: MemberRequest, id: UUID, path: str) -> HttpResponse:
    found = _file(request, id, path)
    new = _version(found, request.GET.get("to"))
    old_number = parse_int(request.GET.get("from"), new.number - 1)
    old = _version(found, str(old_number)) if old_number else None
    diff = diffs.unified(
        path, *(None if each is None or each.deleted else each.content for each in (old, new))
    )
    page = page_of(request, found.versions.defer("content", "addresses").order_by("-number"))
    context = _context(found.project, path, file=found, page=page, diff=diff, old_number=old_number, new=new)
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
            files.apply(found.project, files.Change(path, None, base), author=str(request.member))
    except Conflict as conflict:
        messages.error(request, str(conflict.detail))
    except ValidationError as error:
        messages.error(request, error.messages[0])
    return redirect(found)


@require_POST
@member_page
def upload(request: MemberRequest, id: UUID) -> HttpResponse:
    project, sent = access.project(request.member, id), request.FILES.get("file")
    if sent is None:
        raise Http404
    path, data = f"{request.POST.get('in', '')}{sent.name}", sent.read()
    replaces = parse_int(request.POST.get("replaces"), 0)

    async def answer() -> HttpResponse:
        try:
            await uploads.upload(
                actor=request.member, project=project, path=path, data=data, replaces=replaces
            )
        except uploads.InTheWay as other:
            return JsonResponse({"detail": str(other), "version": other.version}, status=409)
        except ValidationError as error:
            return JsonResponse({"detail": error.messages[0]}, status=400)
        return HttpResponse(status=204)

    return DeferredResponse(answer)
