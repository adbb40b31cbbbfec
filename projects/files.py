"""Reading and changing a project's files. Every change adds a version, so nothing is lost."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Left
from django.http import Http404

from core.addresses import typed_addresses
from core.errors import Conflict
from orgs.models import Member
from projects.actions import lock
from projects.index import index_version
from projects.models import File, FileVersion, Project
from projects.paths import folders_of, valid_path

MAX_BYTES = 1024 * 1024
MAX_FILES = 5000
# The fields of a version that describe its content, and so go with a copy of it.
CONTENT_FIELDS = ("from_web", "addresses", "converted", "unread")

_NOT_TEXT = re.compile("[\x00\ud800-\udfff]")


@dataclass(frozen=True, slots=True)
class Change:
    path: str
    content: str | None  # None deletes
    # The version that the change is based on: 0 for a new file, None to skip the conflict check.
    base: int | None = None
    from_web: bool = False
    # Which of the added URLs may become links. None allows all, for text that a person wrote.
    addresses: Collection[str] | None = None
    # An upload sets these two, as in FileVersion. With None, both stay as they are.
    converted: bool | None = None
    unread: str = ""


def find(project: Project, path: str) -> File | None:
    return project.files.filter(path=valid_path(path), deleted=False).first()


def get(project: Project, path: str) -> File:
    if file := find(project, path):
        return file
    raise Http404("There is no such file.")


def check(project: Project, change: Change) -> File:
    """Validates the change and returns its file, which is unsaved if it is new."""
    path = valid_path(change.path)
    file = project.files.filter(path=path).first() or File(org_id=project.org_id, project=project, path=path)
    if change.base is not None and change.base != (0 if file.deleted else file.version):
        gone = "been moved" if file.moved_to_id else "been deleted"
        now = gone if file.deleted else f"changed (it is now at version {file.version})"
        raise Conflict(
            f"{path} has {now} since, so nothing was overwritten."
            if change.base
            else f"{path} exists already."
        )
    if change.content is None:
        if file.deleted:
            raise Http404("There is no such file.")
        return file

    if _NOT_TEXT.search(change.content):
        raise ValidationError({"content": "This is not text: it has a NUL or a broken character."})
    if (size := len(change.content.encode())) > MAX_BYTES:
        raise ValidationError(
            {"content": f"A file can be 1 MB ({MAX_BYTES:,} bytes). This is {size:,} bytes."}
        )
    if file.deleted:
        _check_can_create(project, path)
    return file


def _check_can_create(project: Project, path: str) -> None:
    present = project.files.filter(deleted=False)
    if in_the_way := present.filter(path__in=folders_of(path)).first():
        raise ValidationError({"path": f"{in_the_way} is a file, so it cannot be a folder too."})
    if inside(project, path).exists():
        raise ValidationError({"path": f"{path} is a folder, so it cannot be a file too."})
    if present.count() >= MAX_FILES:
        raise ValidationError({"path": f"A project can have {MAX_FILES:,} files. Delete one first."})


def inside(project: Project, folder: str) -> QuerySet[File]:
    """The files in a folder and below it. Not `startswith`, which ignores case on SQLite."""
    present = project.files.filter(deleted=False)
    return present.alias(head=Left("path", len(folder) + 1)).filter(head=f"{folder}/") if folder else present


@transaction.atomic
def apply(project: Project, change: Change, *, author: str, **attribution: str) -> FileVersion:
    """The caller has checked that the author is in the project. `attribution` sets fields of FileVersion."""
    file = check(lock(project), change)
    last = None if file.deleted else file.latest()
    from_web = change.from_web or bool(last and last.from_web)
    source = last if last and change.converted is None else change
    fields = {"from_web": from_web, "converted": bool(source.converted), "unread": source.unread}
    if last and last.content == change.content and all(getattr(last, n) == v for n, v in fields.items()):
        return last
    if last is None:
        file.named_from_web = change.from_web and "agent" in attribution
    addresses = _links(change, last)
    return _add_version(file, change.content, addresses=addresses, author=author, **fields, **attribution)


def _links(change: Change, last: FileVersion | None) -> list[str]:
    present = typed_addresses([change.content or ""])
    added = present - typed_addresses([last.content] if last else [])
    kept = present.intersection(last.addresses if last else ())
    return sorted(kept | (added if change.addresses is None else present.intersection(change.addresses)))


@transaction.atomic
def restore(*, actor: Member, file: File, number: int, base: int | None = None) -> FileVersion:
    """Adds a copy of an earlier version, with its `from_web` flag. Version 0 deletes the file."""
    old = file.versions.filter(number=number).first()
    if old is None and number != 0:
        raise Http404("There is no such version.")
    content = None if old is None or old.deleted else old.content
    file = check(lock(file.project), Change(file.path, content, base))
    copied = {name: getattr(old, name) for name in CONTENT_FIELDS} if old else {}
    remark = f"Restored version {number}" if number else "Undid version 1"
    return _add_version(file, content, author=str(actor), remark=remark, **copied)


def _add_version(file: File, content: str | None, **fields: Any) -> FileVersion:
    version = FileVersion(
        org_id=file.org_id,
        file=file,
        number=file.version + 1,
        content=content or "",
        deleted=content is None,
        **fields,
    )
    file.version, file.deleted, file.from_web = version.number, version.deleted, version.from_web
    file.size, file.moved_to, file.terms, file.stems_version = len(version.content.encode()), None, "", 0
    file.save()
    version.save()
    if content is not None:
        # After the commit, so that stemming 1 MB blocks no writer. If it fails, a search catches up.
        transaction.on_commit(lambda: index_version(file.id, version.number, content), robust=True)
    return version
