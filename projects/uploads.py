"""From an uploaded file to a project's file."""

from dataclasses import replace

from django.core.exceptions import ValidationError

from core.errors import Conflict
from core.threads import compute, in_org
from documents.base import UnreadableDocument
from documents.reader import read_in_subprocess
from orgs.models import Member
from projects import converted, files
from projects.models import FileVersion, Project

# Most binary files give themselves away by their NULs. These need not: PDF and RTF can be all ASCII.
_DOCUMENT_STARTS = (b"%PDF-", b"{\\rtf", b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x89PNG", b"\xff\xd8\xff")
_DOCUMENT_SUFFIXES = (".pdf", ".docx", ".doc")


class InTheWay(Exception):
    """The path has other content, in a version that the uploader has not agreed to replace."""

    def __init__(self, latest: FileVersion) -> None:
        super().__init__(f"{latest.file.path} exists already, as saved by {latest.byline}.")
        self.version = latest.number


async def upload(*, actor: Member, project: Project, path: str, data: bytes, replaces: int) -> str:
    """Saves text as it is, and a document as its text. Returns a warning for the uploader, if there is one.

    `replaces` is a version, or 0 for none.
    """
    if not data:
        raise ValidationError("The file is empty. Check that it is the right one.")
    is_document = data.startswith(_DOCUMENT_STARTS) or path.lower().endswith(_DOCUMENT_SUFFIXES)
    if not is_document and (decoded := await compute(actor.org_id, len(data), _decoded, data)):
        text, warning = decoded
        change = files.Change(path, text, replaces, converted=False)
    else:
        text, warning = await _converted(actor, path, data)
        change = files.Change(f"{path}.md", text, replaces, converted=True, unread=warning)
    await in_org(actor.org_id, _save, actor, project, change)
    return warning


def _decoded(data: bytes) -> tuple[str, str] | None:
    """The text and a warning, or None if it is not text."""
    from w3lib.encoding import html_to_unicode

    encoding, text = html_to_unicode(None, data)
    if text.count("\0", 0, 10_000) > 2:
        return None
    if "\ufffd" in text and not _is_valid(data, encoding):
        line = text.count("\n", 0, text.index("\ufffd")) + 1
        raise ValidationError(f"A character in line {line} cannot be read. Save the file again as UTF-8.")
    if encoding.startswith("utf") or text.isascii():
        return text, ""
    return text, f"It was read as {encoding}. If letters look wrong, save it as UTF-8 and upload it again."


def _is_valid(data: bytes, encoding: str) -> bool:
    try:
        data.decode(encoding)
    except (UnicodeDecodeError, LookupError):
        return False
    return True


async def _converted(actor: Member, path: str, data: bytes) -> tuple[str, str]:
    """The text, and what could not be read."""
    try:
        document = await read_in_subprocess(data, name=path, owner=actor.org_id)
    except UnreadableDocument as error:
        raise ValidationError(str(error)) from None
    text = converted.as_text(document)
    if (size := len(text.encode())) > files.MAX_BYTES:
        raise ValidationError(
            f"Its text is {size:,} bytes, and a project's file can be 1 MB ({files.MAX_BYTES:,} bytes). "
            "Attach it to a chat instead, or split it up."
        )
    return text, document.unread


def _save(actor: Member, project: Project, change: files.Change) -> FileVersion:
    try:
        return files.apply(project, change, author=str(actor), remark="Uploaded")
    except Conflict:
        file = files.find(project, change.path)
        if file is None:
            return _save(actor, project, replace(change, base=0))
        if (latest := file.latest()).content == change.content:
            return _save(actor, project, replace(change, base=latest.number))
        raise InTheWay(latest) from None
