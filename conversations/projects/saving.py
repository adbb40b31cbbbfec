"""Two ways in which text becomes a file: a saved reply, and an upload."""

from pathlib import PurePosixPath

from django.core.exceptions import ValidationError

from conversations.engine.sources import Source
from conversations.models import FileVersion, Project, Reply
from conversations.projects import files
from conversations.projects.footnotes import with_footnotes
from orgs.models import Member
from orgs.threads import in_org
from websearch.reading.documents import Unreadable, read_apart

CONVERTED = (".pdf", ".docx", ".doc")


def save_reply(*, actor: Member, reply: Reply, path: str) -> FileVersion:
    project = reply.message.conversation.project
    if project is None:
        raise ValidationError("Files belong to projects, and this conversation is in none.")
    if reply.is_running or not reply.text:
        raise ValidationError("This reply has no finished text to save.")
    sources = {each["number"]: Source.kept(each) for each in reply.sources}
    text = with_footnotes(f"{reply.text}\n", before="", source=sources.get, today=reply.created_at.date())
    change = files.Change(path, text, 0, reply.from_web, [source.url for source in sources.values()])
    return files.apply(project, change, author=str(actor), remark=f"Saved from a reply by @{reply.handle}")


async def upload(*, actor: Member, project: Project, path: str, data: bytes) -> FileVersion:
    """Text is kept as it is. Of a PDF or docx, the text is kept. A file of that name gets a new version."""
    if not data:
        raise ValidationError("The file is empty. Check that it is the right one.")
    if PurePosixPath(path).suffix.lower() in CONVERTED:
        try:
            text, path = (await read_apart(data, name=path)).text + "\n", f"{path}.md"
        except Unreadable as error:
            raise ValidationError(str(error)) from None
    else:
        text = _decoded(data)
    return await in_org(
        actor.org_id, files.apply, project, files.Change(path, text), author=str(actor), remark="Uploaded"
    )


def _decoded(data: bytes) -> str:
    from w3lib.encoding import read_bom

    encoding, mark = read_bom(data)
    try:
        return data.removeprefix(mark or b"").decode(encoding or "utf-8")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ValidationError(
            f"Line {line} is not UTF-8 text. Save the file as UTF-8, or upload a .pdf or .docx."
        ) from None
