"""The tools that list, read, write and delete a project's files."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from django.core.exceptions import ValidationError
from django.http import Http404
from django.utils import timezone

from agents.llm.base import Json
from conversations.engine import store
from conversations.engine.context import AgentRun, KnownFile, ToolError
from conversations.engine.footnotes import file_with_footnotes, is_prose
from conversations.engine.gate import Effect, Exposure
from conversations.engine.sources import Source
from conversations.engine.tools.base import Arguments, Tool, schema, text
from conversations.engine.transcript import input_budget
from core.addresses import typed_addresses
from core.errors import Conflict
from core.text import storable
from core.threads import in_org
from documents.passages import Place
from projects import access, files
from projects.converted import pages_in
from projects.line_ends import with_line_ends_of
from projects.models import File, FileVersion, Project
from projects.paths import valid_path

T = TypeVar("T")

MAX_LISTED = 500
HELD = "This reply read text from the web or an attached file, so a person has to approve the change."


async def in_project(run: AgentRun, function: Callable[..., T], *args: Any) -> T:
    """Calls `function(project, ...)` as the asker, who may have been removed since they asked."""

    def as_asker() -> T:
        asker, project_id = run.message.asker, run.reply.conversation.project_id
        if not (asker and project_id):
            raise Http404
        return function(access.project(asker, project_id), *args)

    try:
        return await in_org(run.message.org_id, as_asker)
    except ValidationError as error:
        raise ToolError("invalid_file", " ".join(error.messages)) from None
    except Conflict as error:
        raise ToolError("file_changed", f"{error.detail} Read it again.") from None
    except Http404:
        raise ToolError("not_found", "There is no such file.") from None


def _path(arguments: Arguments) -> str:
    try:
        return valid_path(arguments.text("path").removeprefix("./"))
    except ValidationError as error:
        raise ToolError("invalid_file", error.messages[0]) from None


async def list_files(run: AgentRun, arguments: Arguments) -> Json:
    def listing(project: Project) -> list[Any]:
        folder = storable("".join(arguments.texts("folder"))).strip("./")
        return list(files.inside(project, folder).order_by("path").values_list("path", "named_from_web"))

    with run.draft.step("list_files", "Listing the files") as step:
        found = await in_project(run, listing)
        step.end("succeeded", "Listed the files")
    shown = found[:MAX_LISTED]
    if any(from_web for _, from_web in shown):
        run.message.gate.saw(Exposure.DERIVED)
    if len(found) == len(shown):
        return {"files": [path for path, _ in shown]}
    folders = sorted({path.rpartition("/")[0] for path, from_web in found if not from_web} - {""})[:200]
    note = f"These are the first {MAX_LISTED} of {len(found)}. Give a `folder` to see others."
    return {"files": [path for path, _ in shown], "folders": folders, "note": note}


async def read_file(run: AgentRun, arguments: Arguments) -> Json:
    path, start = _path(arguments), arguments.number("offset", default=0)
    with run.draft.step("read_file", f"Reading {path}") as step:
        seen, from_web = await in_project(run, _current_file, path, run.reply.files.get(path))
        run.reply.files[path] = seen
        if from_web:
            run.message.gate.saw(Exposure.DERIVED)
        if seen.content is None:
            why = "You have asked for this file to be deleted." if seen.held else "There is no such file."
            raise ToolError("not_found", why)
        step.end("succeeded", f"Read {path}")

    end = start + input_budget(run.profile.endpoint.context_tokens) // 3
    if start <= seen.read_up_to:
        seen.read_up_to = max(seen.read_up_to, end)
    result: Json = {"path": path, "content": seen.content[start:end]}
    if seen.link:
        source = step.add_source(file_source(path, seen.link))
        for page, text_of_page in pages_in(result["content"]).items():
            source.add_passage(text_of_page, Place(page, None) if page else None)
            source.has_pages |= bool(page)
        result["number"] = source.number
    if seen.unread:
        result["unreadable"] = seen.unread
    run.message.confidential.add(seen.content)
    if end < len(seen.content):
        result["note"] = f"This is a part of {len(seen.content):,} characters. Read on with offset {end}."
    return result


def file_source(path: str, link: str) -> Source:
    return Source("", "", path, kind="file", document=link, link=link)


def version_link(file: File) -> str:
    return f"{file.permalink}?version={file.version}"


def _current_file(project: Project, path: str, seen: KnownFile | None) -> tuple[KnownFile, bool]:
    """The file, and whether it is from the web. A reply sees its own held change until the file changes."""
    file = files.find(project, path)
    if seen is None or seen.version != (file.version if file else 0):
        seen = KnownFile(0, None, read_up_to=0)
        if file and (latest := file.latest()):
            seen = KnownFile(file.version, latest.content, 0, link=version_link(file), unread=latest.unread)
    return seen, bool(file and file.from_web)


async def change_file(run: AgentRun, arguments: Arguments, *, deletes: bool, hold: bool) -> Json:
    path = _path(arguments)
    content = None if deletes else arguments.text("content", may_be_empty=True)
    name, doing, did = (
        ("delete_file", "Deleting", "Deleted") if deletes else ("write_file", "Writing", "Wrote")
    )
    with run.draft.step(name, f"{doing} {path}") as step:
        seen = run.reply.files.get(path)
        if seen and not deletes and seen.read_up_to < len(seen.content or ""):
            raise ToolError(
                "partly_read", "You have read only a part of this file. Writing it would lose the rest."
            )
        run.reply.files[path] = await in_project(run, _change, run, path, content, hold)
        if hold:
            step.end("held", f"Proposed {doing.lower()} {path}", remark=HELD)
            detail = (
                f"NOT changed yet. {HELD} Say that it waits for approval, and do not say that it is done."
            )
            return {"status": "held", "path": path, "detail": detail}
        remark = "Marked “from the web”. The file's history can undo it." if run.message.gate.from_web else ""
        step.end("succeeded", f"{did} {path}", remark=remark)
    return {"status": "deleted" if deletes else "saved", "path": path}


def _change(project: Project, run: AgentRun, path: str, content: str | None, hold: bool) -> KnownFile:
    seen = run.reply.files.get(path)
    if seen is None:
        seen, _ = _current_file(project, path, None)
    if content is None and seen.content is None:
        raise Http404
    sources = run.draft.sources
    if content is not None and is_prose(path):
        content = file_with_footnotes(
            content.replace("\r\n", "\n"),
            before=(seen.content or "").replace("\r\n", "\n"),
            read=[each.content for each in run.reply.files.values() if each.content],
            source=sources.numbered,
            today=timezone.localdate(timezone=run.message.time_zone),
        )
    if content and seen.content:
        content = with_line_ends_of(seen.content, content)
    known = typed_addresses([content or ""]) & sources.addresses
    change = files.Change(path, content, seen.version, run.message.gate.from_web, known)
    if hold:
        store.hold_change(project, change, **run.approval_fields())
        return KnownFile(seen.version, content, len(content or ""), held=True)
    version: FileVersion = files.apply(project, change, author=str(run.message.asker), agent=run.agent.handle)
    return KnownFile(0 if version.deleted else version.number, content, len(content or ""))


def _change_tool(name: str, description: str, parameters: Json, *, deletes: bool) -> Tool:
    call = partial(change_file, deletes=deletes)
    apply, propose = partial(call, hold=False), partial(call, hold=True)
    return Tool(name, description, parameters, apply, Effect.CHANGES_FILES, hold=propose)


_PATH = {"path": text("Such as notes/plan.md.")}
FILE_TOOLS = [
    Tool(
        "list_files",
        "List the project's files.",
        schema({}, folder=text("Only this folder.")),
        list_files,
        Effect.READS,
    ),
    Tool(
        "read_file",
        "Read one of the project's files. You can cite it by its `number`.",
        schema(_PATH, offset={"type": "integer", "description": "Where to go on in a long file."}),
        read_file,
        Effect.READS,
    ),
    _change_tool(
        "write_file",
        "Create a file, or replace all of its content. Cite sources as in an answer: they become footnotes. "
        "Keep the footnotes that the file has.",
        schema(_PATH | {"content": text("The whole new content.")}),
        deletes=False,
    ),
    _change_tool("delete_file", "Delete a file.", schema(_PATH), deletes=True),
]
