"""The Files tab: listing, searching and uploading."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from django.core.exceptions import ValidationError
from django.core.paginator import Page, Paginator
from django.db.models import F, QuerySet
from django.http import Http404, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from core.deferred import DeferredResponse
from core.paging import page_of, parse_int
from core.text import one_line, storable
from orgs.auth import MemberRequest, member_page
from projects import access, files, search, uploads
from projects.crumbs import page_context
from projects.excerpts import excerpt
from projects.models import File, FileVersion

# Fewer than in a folder, as each is read for its excerpt.
RESULTS_PER_PAGE = 20


@dataclass(slots=True)
class Entry:
    """A line of the list: a file, or a folder of `count` files."""

    path: str
    changed_at: datetime
    from_web: bool = False
    count: int = 0
    excerpt: str = ""


@member_page
def folder(request: MemberRequest, id: UUID) -> HttpResponse:
    project = access.project(request.member, id)
    shows_deleted, words = "deleted" in request.GET, one_line(request.GET.get("q", ""))[:200]
    path = "" if shows_deleted else storable(request.GET.get("in", "")).strip("/")
    prefix, sort = f"{path}/" if path else "", _chosen_sort(request)
    if shows_deleted:
        # Not `icontains`, which on SQLite knows the case of ASCII letters only.
        deleted = _entries(project.files.filter(deleted=True, moved_to=None))
        found = [each for each in deleted if all(w in each.path.casefold() for w in words.casefold().split())]
        page = page_of(request, _sorted(found, sort))
    elif words:
        page = _results(request, files.inside(project, path), words)
    else:
        page = page_of(request, _sorted(_with_folders(_entries(files.inside(project, path)), prefix), sort))
    entries = [(each.path.removeprefix(prefix), each) for each in page]
    context = page_context(project, path, page=page, entries=entries, prefix=prefix, typed=words, sort=sort)
    return render(request, "projects/folder.html", context | {"shows_deleted": shows_deleted})


def _chosen_sort(request: MemberRequest) -> str:
    """Kept in the session, so that it outlasts a visit to a file too."""
    kept, chosen = request.session.get("files_sort", "name"), request.GET.get("sort")
    if chosen in ("name", "date") and chosen != kept:
        request.session["files_sort"] = kept = chosen
    return kept


def _entries(rows: QuerySet[File]) -> list[Entry]:
    return [Entry(*row) for row in rows.values_list("path", "updated_at", "from_web")]


def _with_folders(entries: list[Entry], prefix: str) -> list[Entry]:
    """Each folder stands for the files in it, and has the date of the newest."""
    shown: dict[str, Entry] = {}
    for entry in entries:
        name, is_deeper, _ = entry.path.removeprefix(prefix).partition("/")
        if is_deeper:
            folder = shown.setdefault(name, Entry(prefix + name, entry.changed_at))
            folder.count, folder.changed_at = folder.count + 1, max(folder.changed_at, entry.changed_at)
        else:
            shown[name] = entry
    return list(shown.values())


def _sorted(entries: list[Entry], sort: str) -> list[Entry]:
    by_name = sorted(entries, key=lambda each: (not each.count, each.path.casefold(), each.path))
    return sorted(by_name, key=lambda each: each.changed_at, reverse=True) if sort == "date" else by_name


def _results(request: MemberRequest, rows: QuerySet[File], words: str) -> "Page[Any]":
    ids = search.ranked_ids(rows, words, every_word=True)
    page: Page[Any] = Paginator(ids, RESULTS_PER_PAGE).get_page(request.GET.get("page"))
    latest = FileVersion.objects.filter(file__in=list(page), number=F("file__version"))
    found = {
        id: Entry(path, changed_at, from_web, excerpt=excerpt(content, words))
        for id, path, changed_at, from_web, content in latest.values_list(
            "file", "file__path", "file__updated_at", "from_web", "content"
        )
    }
    page.object_list = [found[id] for id in page if id in found]
    return page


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
            warning = await uploads.upload(
                actor=request.member, project=project, path=path, data=data, replaces=replaces
            )
        except uploads.InTheWay as other:
            return JsonResponse({"detail": str(other), "version": other.version}, status=409)
        except ValidationError as error:
            return JsonResponse({"detail": error.messages[0]}, status=400)
        return JsonResponse({"warning": warning}) if warning else HttpResponse(status=204)

    return DeferredResponse(answer)
