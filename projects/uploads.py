"""From an uploaded file to a project's file."""

from dataclasses import replace
from pathlib import PurePosixPath

from django.core.exceptions import ValidationError

from core.errors import Conflict
from core.threads import in_org
from documents.base import UnreadableDocument
from documents.reader import read_in_subprocess
from orgs.models import Member
from projects import files
from projects.models import FileVersion, Project

CONVERTED_SUFFIXES = (".pdf", ".docx", ".doc")


class InTheWay(Exception):
    """The path has other content, in a version that the uploader has not agreed to replace."""

    def __init__(self, latest: FileVersion) -> None:
        super().__init__(f"{latest.file.path} exists already, as saved by {latest.byline}.")
        self.version = latest.number


async def upload(*, actor: Member, project: Project, path: str, data: bytes, replaces: int) -> FileVersion:
    """Saves text as it is, and a PDF or Word file as its text. `replaces` is a version, or 0 for none."""
    if not data:
        raise ValidationError("The file is empty. Check that it is the right one.")
    if PurePosixPath(path).suffix.lower() in CONVERTED_SUFFIXES:
        try:
            text, path = (
                (await read_in_subprocess(data, name=path, owner=actor.org_id)).text + "\n",
                f"{path}.md",
            )
        except UnreadableDocument as error:
            raise ValidationError(str(error)) from None
    else:
        text = _decoded(data)
    return await in_org(actor.org_id, _save, actor, project, files.Change(path, text, replaces))


def _save(actor: Member, project: Project, change: files.Change) -> FileVersion:
    try:
        return files.apply(project, change, author=str(actor), remark="Uploaded")
    except Conflict:
        file = files.find(project, change.path)
        if file is None:
            return _save(actor, project, replace(change, base=0))
        if (latest := file.latest()).content == change.content:
            return latest
        raise InTheWay(latest) from None


def _decoded(data: bytes) -> str:
    from w3lib.encoding import read_bom

    encoding, bom = read_bom(data)
    try:
        return data.removeprefix(bom or b"").decode(encoding or "utf-8")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ValidationError(
            f"Line {line} is not UTF-8 text. Save the file as UTF-8, or upload a .pdf or .docx."
        ) from None
