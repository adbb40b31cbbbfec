"""A conversation as one Markdown document."""

import re
from collections.abc import Iterator

from conversations.engine.store import judge_lease
from conversations.models import Conversation, Reply


def as_markdown(conversation: Conversation) -> str:
    parts = [f"# {_as_text(str(conversation))}"]
    messages = conversation.messages.select_related("author__user").prefetch_related("replies")
    for message in messages.order_by("created_at").iterator(chunk_size=200):
        parts += [f"## {message.author or 'Visitor'}, {message.created_at:%Y-%m-%d %H:%M} UTC", message.text]
        for reply in message.replies.all():
            parts += _reply(judge_lease(reply))
    return "\n\n".join(filter(None, parts)) + "\n"


def _reply(reply: Reply) -> Iterator[str]:
    state = "an earlier attempt" if reply.retried else "" if reply.status == "done" else reply.status
    yield f"## @{reply.handle}" + (f" ({state})" if state else "")
    yield reply.text
    yield from (f"> {notice['detail']}" for notice in reply.notices if notice["detail"] != reply.text)
    yield "\n".join(
        f"- [{each['number']}] {_as_text(each['title'])}, {_place(each['url'])}" for each in reply.sources
    )


def _place(url: str) -> str:
    return f"<{url}>" if url else "own knowledge"


def _as_text(title: str) -> str:
    return re.sub(r"([\\`*_\[\]<>])", r"\\\1", title)
