"""A reply as a visitor sees it: a line of source links, and no markers, steps or error details."""

import re
from collections import Counter
from collections.abc import AsyncIterator, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

from django.template.loader import render_to_string
from django.utils import translation
from django.utils.html import strip_tags
from django.utils.safestring import mark_safe
from django.utils.translation import gettext

from conversations.engine.events import Event
from conversations.engine.preview import follow_with_preview
from conversations.models import Reply, Status
from core.threads import in_org
from documents.listings import copy_button
from documents.typed_text import render_typed
from gateways.models import Widget

MAX_LINKS = 3

# The renderer escapes all text, so this matches only the markers that it made.
_MARKER = re.compile(r' ?<a class="cite[^>]*>[0-9]+</a>(?:<span class="cited-page">[^<]*</span>)?')
_CLAIM = re.compile(r'<span class="claim [a-z]+">(.*?)</span>', re.S)
_NOT_LOOKUP_FAILURES = ("query_screened", "reply_limit", "model_error", "token_limit", "held")


@dataclass(frozen=True, slots=True)
class VisitorReply:
    reply: Reply
    html: str
    from_web: bool
    web: list[dict[str, Any]]
    own: list[dict[str, Any]]
    could_not_look_up: bool
    went_wrong: bool
    awaits_review: bool


def for_visitor(reply: Reply, widget: Widget) -> VisitorReply:
    html = _MARKER.sub("", _CLAIM.sub(r"\1", reply.html))
    if not strip_tags(html).strip():
        html = ""
    uses = Counter(number for claim in reply.claims for number in claim["sources"])
    most_cited = sorted(reply.sources, key=lambda source: -uses[source["number"]]) if html else []
    web = [source for source in most_cited if source["kind"] == "web"][:MAX_LINKS]
    own = [source for source in most_cited if source["kind"] != "web"][:MAX_LINKS]
    codes = {notice["code"] for notice in reply.notices}
    return VisitorReply(
        reply=reply,
        html=html,
        from_web=bool(web or (html and reply.exposed)),
        web=web,
        own=own if widget.show_sources else [],
        could_not_look_up=bool(codes.difference(_NOT_LOOKUP_FAILURES)),
        went_wrong=reply.status in (Status.FAILED, Status.HELD) or bool(codes - {"query_screened"}),
        # No reviewer may read a temporary chat.
        awaits_review=reply.status == Status.HELD and not reply.message.conversation.temporary,
    )


def as_html(widget: Widget, exchanges: Iterable[tuple[str, Iterable[Reply]]]) -> str:
    thread = [
        (mark_safe(render_typed(text)), [for_visitor(reply, widget) for reply in replies])
        for text, replies in exchanges
    ]
    with translation.override(widget.language):
        html = render_to_string("gateways/thread.html", {"widget": widget, "exchanges": thread})
    return _with_translated_buttons(html, widget)


def _with_translated_buttons(html: str, widget: Widget) -> str:
    if copy_button() not in html:
        return html
    with translation.override(widget.language):
        return html.replace(copy_button(), copy_button(gettext("Copy")))


async def events_for_visitor(widget: Widget, reply: Reply, *, after: int) -> AsyncIterator[list[Event]]:
    def finished() -> dict[str, Any]:
        return {"html": as_html(widget, [("", Reply.objects.filter(id=reply.id))])}

    async for batch in follow_with_preview(reply, after=after, adapt=partial(_without_markers, widget)):
        public = [
            Event(event.id, event.kind, data)
            for event in batch
            if (data := _public(event, widget)) is not None
        ]
        if batch and batch[-1].kind == "done":
            public.append(Event(batch[-1].id, "done", await in_org(reply.org_id, finished)))
        yield public


def _without_markers(widget: Widget, html: str) -> str:
    return _with_translated_buttons(_MARKER.sub("", html), widget)


def _public(event: Event, widget: Widget) -> dict[str, Any] | None:
    match event.kind:
        case "preview":
            return event.data
        case "block":
            return {"html": _without_markers(widget, event.data["html"])}
        case "step" if event.data["tool"] in ("web_search", "web_fetch"):
            return {"searching": event.data["status"] == "running"}
    return None
