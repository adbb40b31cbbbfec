"""Renaming and moving files and folders.

A file keeps its id and its history, and gets a version that says what happened. A version's number is never
used twice at one path, so an editor or an approval cannot mistake another file there for the one it read.
"""

from dataclasses import dataclass
from itertools import count
from posixpath import dirname, splitext

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import F, QuerySet, Value
from django.db.models.functions import Concat, Substr

from core.errors import Conflict
from orgs.models import Member
from projects import files
from projects.actions import lock
from projects.models import File, FileVersion, Project
from projects.paths import MAX_PATH, folders_of, valid_path

# Each file's content is copied into its new version, in one transaction.
MAX_MEGABYTES = 100
BATCH = 100


@dataclass(slots=True)
class _Move:
    file: File  # As it was before.
    to: str
    number: int  # Of its new version.
    remark: str


@transaction.atomic
def move(*, actor: Member, project: Project, path: str, to: str, base: int | None = None) -> list[File]:
    """Gives the file or folder at `path` the path `to`, and returns its files. `base` is a file's version."""
    project, path, to = lock(project), valid_path(path), valid_path(to, field="to")
    rows = _files_to_move(project, path, to, base)
    if path == to:
        return list(rows.order_by("path"))
    moves = [_planned(file, to + file.path[len(path) :]) for file in rows.order_by("path")]
    _check(project, moves)
    _make_way(project, moves)
    # One statement for all. `updated_at` stays, or renaming a folder would give all its files one date.
    rows.update(path=Concat(Value(to), Substr("path", len(path) + 1)), version=F("version") + 1)
    moved: list[File] = []
    for start in range(0, len(moves), BATCH):
        batch = moves[start : start + BATCH]
        _add_versions(actor, batch)
        _leave_pointers(actor, batch)
        moved += project.files.filter(id__in=[each.file.id for each in batch]).order_by("path")
    return moved


def _files_to_move(project: Project, path: str, to: str, base: int | None) -> QuerySet[File]:
    in_folder = files.inside(project, path)
    if base is not None or not in_folder.exists():
        # To the old path this is a deletion, with the same conflicts.
        return project.files.filter(id=files.check(project, files.Change(path, None, base)).id)
    if to.startswith(f"{path}/"):
        raise ValidationError({"to": "A folder cannot be moved into itself."})
    return in_folder


def _planned(file: File, to: str) -> _Move:
    verb = "Renamed" if dirname(file.path) == dirname(to) else "Moved"
    return _Move(file, valid_path(to, field="to"), file.version + 1, f"{verb} from {file.path} to {to}")


def _check(project: Project, moves: list[_Move]) -> None:
    if sum(each.file.size for each in moves) > MAX_MEGABYTES * 2**20:
        raise ValidationError(f"Up to {MAX_MEGABYTES} MB can be moved at once. Move what is in it in parts.")
    present = set(files.inside(project, "").values_list("path", flat=True))
    staying = present - {each.file.path for each in moves}
    folders = {folder for path in staying for folder in folders_of(path)}
    for each in moves:
        if each.to in present:
            raise Conflict(f"{each.to} exists already, so nothing was moved.")
        if each.to in folders:
            raise ValidationError({"to": f"{each.to} is a folder, so it cannot be a file too."})
        if in_the_way := staying.intersection(folders_of(each.to)):
            raise ValidationError({"to": f"{min(in_the_way)} is a file, so it cannot be a folder too."})


def _make_way(project: Project, moves: list[_Move]) -> None:
    """A deleted file at a new path is renamed, to keep its history. A pointer there has none, and goes."""
    deleted = {file.path: file for file in project.files.filter(deleted=True)}
    taken = {*project.files.values_list("path", flat=True), *(each.to for each in moves)}
    pointers = []
    for each in moves:
        if not (former := deleted.get(each.to)):
            continue
        each.number = max(each.number, former.version + 1)
        if former.moved_to_id:
            pointers.append(former.id)
        else:
            taken.add(aside := _free_path(each.to, taken))
            project.files.filter(id=former.id).update(path=aside)
            each.remark += f". The deleted file that had this path is now {aside}"
    project.files.filter(id__in=pointers).delete()


def _free_path(path: str, taken: set[str]) -> str:
    stem, suffix = splitext(path)
    endings = (f" (deleted{f' {n}' if n > 1 else ''}){suffix[:20].rstrip()}" for n in count(1))
    paths = (stem[: MAX_PATH - len(ending)].rstrip("/. ") + ending for ending in endings)
    return next(each for each in paths if each not in taken)


def _add_versions(actor: Member, moves: list[_Move]) -> None:
    # The new versions do not exist yet, so each file's latest is the one before its number.
    before = FileVersion.objects.filter(file__in=[each.file for each in moves], number=F("file__version") - 1)
    latest = {version.file_id: version for version in before}
    versions = []
    for each in moves:
        file, last = each.file, latest[each.file.id]
        kept = {name: getattr(last, name) for name in ("content", *files.CONTENT_FIELDS)}
        versions.append(_version(actor, file, number=each.number, remark=each.remark, **kept))
        # An agent's words are gone from the path only once a person has replaced every name in it.
        named_from_web = file.named_from_web and not set(file.path.split("/")).isdisjoint(each.to.split("/"))
        if (each.number, named_from_web) != (file.version + 1, file.named_from_web):
            File.objects.filter(id=file.id).update(version=each.number, named_from_web=named_from_web)
    FileVersion.objects.bulk_create(versions)


def _leave_pointers(actor: Member, moves: list[_Move]) -> None:
    """A deleted file at each old path, which leads to the new one and keeps the path's version number."""
    pointers = File.objects.bulk_create(
        File(
            org_id=actor.org_id,
            project_id=each.file.project_id,
            path=each.file.path,
            version=each.file.version + 1,
            moved_to=each.file,
        )
        for each in moves
    )
    FileVersion.objects.bulk_create(
        _version(
            actor, file, number=file.version, deleted=True, remark=f"An earlier file was moved to {each.to}"
        )
        for file, each in zip(pointers, moves, strict=True)
    )


def _version(actor: Member, file: File, **fields: object) -> FileVersion:
    return FileVersion(org_id=actor.org_id, file=file, author=str(actor), **fields)
