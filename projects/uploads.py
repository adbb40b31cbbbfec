"""From an uploaded file to a project's file."""

from pathlib import PurePosixPath

from django.core.exceptions import ValidationError

from core.threads import in_org
from documents.base import UnreadableDocument
from documents.reader import read_in_subprocess
from orgs.models import Member
from projects import files
from projects.models import FileVersion, Project

CONVERTED_SUFFIXES = (".pdf", ".docx", ".doc")


async def upload(*, actor: Member, project: Project, path: str, data: bytes) -> FileVersion:
    """Saves text as it is, and a PDF or Word file as its text. An existing path gets a new version."""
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
    return await in_org(
        actor.org_id, files.apply, project, files.Change(path, text), author=str(actor), remark="Uploaded"
    )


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
