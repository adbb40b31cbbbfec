"""From an uploaded file to a project's file."""

import re
import unicodedata
from dataclasses import replace

from django.core.exceptions import ValidationError

from core.errors import Conflict
from core.threads import compute, in_org
from documents.base import UnreadableDocument
from documents.reader import read_in_subprocess
from orgs.models import Member
from projects import converted, files
from projects.models import FileVersion, Project

_TEXT_SUFFIXES = (".txt", ".md", ".markdown")
# UTF-16 takes up to twice the bytes of UTF-8, and two for its byte order mark.
_MAX_TEXT_BYTES = 2 * files.MAX_BYTES + 2


class InTheWay(Exception):
    """The path has other content, in a version that the uploader has not agreed to replace."""

    def __init__(self, latest: FileVersion) -> None:
        super().__init__(f"{latest.file.path} exists already, as saved by {latest.author}.")
        self.version = latest.number


async def upload(*, actor: Member, project: Project, path: str, data: bytes, replaces: int) -> str:
    """Saves text as it is, and a document as its text. Returns what the uploader should be warned of.

    `replaces` is a version, or 0 for none.
    """
    change, warning = await _change_and_warning(actor, path, data)
    await in_org(actor.org_id, _save, actor, project, replace(change, base=replaces))
    return warning


async def _change_and_warning(actor: Member, path: str, data: bytes) -> tuple[files.Change, str]:
    text, warning = "", ""
    if len(data) <= _MAX_TEXT_BYTES:
        text, warning = await compute(actor.org_id, len(data), _decoded, data)
    as_it_is = files.Change(path, text, converted=False), warning
    if text and not warning and "\0" not in text and path.lower().endswith(_TEXT_SUFFIXES):
        return as_it_is
    try:
        document = await read_in_subprocess(data, name=path, owner=actor.org_id)
    except UnreadableDocument as error:
        raise ValidationError(str(error)) from None
    # The reader alone knows the formats. If it found no markup to remove, this is text, such as CSV or code.
    is_text = await compute(actor.org_id, len(text), _same_letters, text, document.text) if text else False
    if is_text:
        return as_it_is
    text = converted.as_text(document)
    if (size := len(text.encode())) > files.MAX_BYTES:
        raise ValidationError(
            f"Its text is {size:,} bytes, and a project's file can be 1 MB ({files.MAX_BYTES:,} bytes). "
            "Attach it to a chat instead, or split it up."
        )
    return files.Change(f"{path}.md", text, converted=True, unread=document.unread), document.unread


def _decoded(data: bytes) -> tuple[str, str]:
    """The text, and a warning if it may be wrong."""
    from w3lib.encoding import html_to_unicode

    encoding, text = html_to_unicode(None, data)
    cure = "save it as UTF-8 and upload it again."
    if "\ufffd" in text and "\ufffd" not in data.decode(encoding, "ignore"):
        line = text.count("\n", 0, text.index("\ufffd")) + 1
        return text, f"A character in line {line} could not be read. To keep it, {cure}"
    if encoding.startswith("utf") or text.isascii():
        return text, ""
    return text, f"Its encoding seems to be {encoding}. If letters look wrong, {cure}"


def _same_letters(*texts: str) -> bool:
    return len({re.sub(r"\W+", "", unicodedata.normalize("NFC", text)) for text in texts}) == 1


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
