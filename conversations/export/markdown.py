"""A conversation, or one reply, as Markdown."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from markdown_it import MarkdownIt

from conversations.engine.store import fail_if_abandoned
from conversations.models import Conversation, Reply
from conversations.summary import check_summary, noted_claims
from core.text import escape_markdown, one_line
from documents import citing
from documents.markdown import parse

_commonmark = MarkdownIt("commonmark").enable("table")


def as_markdown(conversation: Conversation) -> str:
    parts = [f"# {escape_markdown(str(conversation))}"]
    if names := ", ".join(escape_markdown(each.name) for each in conversation.attached()):
        parts.append(f"Attached: {names}")
    messages = conversation.thread().select_related("author__user").prefetch_related("replies")
    for message in messages.order_by("created_at").iterator(chunk_size=200):
        state = " (an earlier version)" if message.replaced_at else ""
        parts.append(f"## {message.author or 'Visitor'}, {message.created_at:%Y-%m-%d %H:%M} UTC{state}")
        parts.append(_sanitized(message.text))
        for reply in message.replies.all():
            parts += _reply(fail_if_abandoned(reply))
    return "\n\n".join(filter(None, parts)) + "\n"


def _reply(reply: Reply) -> Iterator[str]:
    state = "an earlier attempt" if reply.retried else reply.status
    yield f"## @{reply.handle}" if state == "done" else f"## @{reply.handle} ({state})"
    yield _sanitized(reply.text)
    notices = [notice["detail"] for notice in reply.notices if notice["detail"] != reply.text]
    yield from (_sanitized(f"> {detail}") for detail in notices)
    yield source_list(reply.sources)
    yield doubts(reply)


def with_sources(reply: Reply) -> str:
    """For the clipboard."""
    sources = "\n".join(f"[{s['number']}] {citing.label(s)}: {citing.location(s)}" for s in reply.sources)
    return "\n\n".join(filter(None, (reply.text, sources, doubts(reply, escape=str))))


def doubts(reply: Reply, *, escape: Callable[[str], str] = escape_markdown) -> str:
    if not reply.claims:
        return ""
    noted = noted_claims(reply.claims)
    lines = [f"- “{escape(each.stored['text'])}” {escape(one_line(each.remark))}" for each in noted]
    return "\n\n".join(filter(None, (check_summary(reply.claims, reply.check_status), "\n".join(lines))))


def source_list(sources: list[dict[str, Any]]) -> str:
    return "\n".join(
        f"- [{each['number']}] {escape_markdown(citing.label(each))}, {_location(each)}" for each in sources
    )


def _sanitized(text: str) -> str:
    """Closes an unfinished code fence, and escapes images and HTML so that no viewer loads them."""
    last = parse(f"{text}\n\nnext")[-1]
    if last.type == "fence":
        text += f"\n{last.markup}"
    parts = (part for block in _commonmark.parse(text) for part in (block, *(block.children or ())))
    if not any(part.type in ("html_block", "html_inline", "image") for part in parts):
        return text
    code = {n for block in parse(text) if block.tag == "code" and block.map for n in range(*block.map)}
    return "\n".join(
        line if n in code else line.replace("<", "&lt;").replace("![", "!\\[")
        for n, line in enumerate(re.split(r"\r\n?|\n", text))
    )


def _location(source: citing.StoredSource) -> str:
    return f"<{source['url']}>" if source["url"] else citing.location(source)
