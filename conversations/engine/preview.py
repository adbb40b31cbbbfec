"""The block that is still being written, as HTML, for a page that follows a reply.

Only the block's end is rendered again, and only what that changes is sent, so the cost is linear. It is
worked out for each reader from the reply's events: a program that wants just the text costs nothing.
"""

import re
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from os.path import commonprefix
from typing import Any

from conversations.engine.blocks import shortened
from conversations.engine.events import Event
from conversations.engine.follow import follow
from conversations.models import Reply
from core.threads import compute
from documents.markdown import render
from documents.unfinished import as_if_finished

# In characters: the end of a block is kept at about this length.
WINDOW = 600
# Rendering a block whole may cost, in all, this many times its length.
MAX_REDRAWS = 3
_PLAIN_WORDS = re.compile(r"(?:[^\W_]|[ ,.;'’-])+")
_PARAGRAPH_START = re.compile(r"\A|\n\n|^[ >]*(?:[-*+]|\d+[.)]) ", re.M)
_END_OF_PARAGRAPH = "</p>\n"

Edit = dict[str, Any]


async def follow_with_preview(
    reply: Reply, *, after: int, adapt: Callable[[str], str] = str
) -> AsyncGenerator[list[Event]]:
    """Like `follow`, with `preview` events in the place of `delta`. `adapt` changes their HTML."""
    preview = Preview(adapt)
    async with aclosing(follow(reply)) as batches:
        async for batch in batches:
            for event in batch:
                preview.note(event)
            new = [
                each for each in batch if each.kind == "done" or (each.id > after and each.kind != "delta")
            ]
            is_running = batch and batch[-1].kind != "done"
            if is_running and (edit := await compute(reply.org_id, preview.size, preview.next_edit)):
                new.append(Event(max(batch[-1].id, after), "preview", edit))
            yield new


class Preview:
    def __init__(self, adapt: Callable[[str], str] = str) -> None:
        self._adapt, self._sources = adapt, list[dict[str, Any]]()
        self._begin("")

    def _begin(self, text: str) -> None:
        self._parts, self.size = [text], len(text)
        # The block without what is settled, its HTML as it was last sent, and the text that has come since.
        self._window, self._html, self._new = "", "", text
        # How much of the end of that HTML is also the end of the reader's.
        self._shared = 0
        self._is_shown = self._is_plain = False
        self._redrawn, self._shorten_at = 0, WINDOW

    def note(self, event: Event) -> None:
        if event.kind == "source":
            self._sources.append(event.data)
        elif event.kind == "block":
            self._begin(event.data["open"])
        elif event.kind == "delta":
            self._parts.append(event.data["text"])
            self.size += len(event.data["text"])
            self._new += event.data["text"]

    def next_edit(self) -> Edit | None:
        """The reader takes `drop` UTF-16 units off the end of its HTML, or all if null, and adds `html`."""
        # A block that cannot be shortened is rendered less often as it grows.
        if not self._new or (len(self._window) > 3 * WINDOW and len(self._new) < len(self._window) // 16):
            return None
        edit = self._edit_the_end() if self._is_shown else None
        if edit is None and self._redrawn <= MAX_REDRAWS * self.size:
            edit = self._redraw()
        if len(self._window) > self._shorten_at:
            self._shorten()
        return edit

    def _edit_the_end(self) -> Edit | None:
        """None if the change reaches further back than the window."""
        new, self._window, self._new = self._new, self._window + self._new, ""
        if self._is_plain and _PLAIN_WORDS.fullmatch(new):
            html = self._html.removesuffix(_END_OF_PARAGRAPH) + new + _END_OF_PARAGRAPH
        else:
            html = self._render_window()
        same = _alike_for(self._html, html)
        if (tag := html.rfind("<", 0, same)) > html.rfind(">", 0, same):
            same = tag  # Never inside a tag, where the reader's HTML may be in a text.
        dropped = self._html[same:]
        if len(dropped) > self._shared:
            self._is_plain = False
            return None
        self._html, self._shared = html, self._shared - len(dropped) + len(html) - same
        return {"drop": len(dropped.encode("utf-16-le")) // 2, "html": html[same:]}

    def _redraw(self) -> Edit:
        self._window, self._new = "".join(self._parts), ""
        self._html = self._render_window()
        self._shared, self._is_shown = len(self._html), True
        self._redrawn, self._shorten_at = self._redrawn + self.size, WINDOW
        return {"drop": None, "html": self._html}

    def _render_window(self) -> str:
        text = as_if_finished(self._window)
        html = self._adapt(render(text, self._sources))
        line = text[-200:].rpartition("\n")[2]
        # More words after these can only lengthen the paragraph, which is the usual case.
        self._is_plain = (
            text == self._window
            and len(line) > 12
            and "://" not in line
            and bool(_PLAIN_WORDS.fullmatch(line[-1]))
            and html.endswith(line[-1] + _END_OF_PARAGRAPH)
        )
        return html

    def _shorten(self) -> None:
        if self._render_window() == self._html:
            self._window = _without_settled_prose(shortened(self._window))
            before, self._html = self._html, self._render_window()
            self._shared = min(self._shared, _alike_for(before[::-1], self._html[::-1]))
        else:
            self._is_plain = False
        self._shorten_at = max(2 * len(self._window), WINDOW)


def _without_settled_prose(text: str) -> str:
    """Cuts the start off a long last paragraph, where no bold text, code or table row is open."""
    start = max(match.end() for match in _PARAGRAPH_START.finditer(text))
    for cut in range(len(text) - 150, max(start + 150, len(text) - WINDOW), -7):
        settled = text[start:cut]
        is_open = any(settled.count(mark) % 2 for mark in ("**", "*", "`", "$$"))
        if not (is_open or "|" in settled) and _PLAIN_WORDS.fullmatch(text, cut - 1, cut + 1):
            return f"{text[:start]}x {text[cut:]}"  # The letter keeps the rest from starting a list.
    return text


def _alike_for(one: str, other: str) -> int:
    return len(commonprefix([one, other]))  # noqa: RUF071
