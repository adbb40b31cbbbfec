"""A converted document as a file. It is stored without escapes, so it is not shown as Markdown."""

import re
from collections.abc import Collection
from html import escape
from itertools import groupby

from documents.base import DocumentText
from documents.markdown import link_addresses
from projects.index import PAGE_LINE

_PAGE_BREAK = re.compile(r"^\[p\. ([1-9][0-9]{0,3})\]\r?\n", re.M)
_HEADING = re.compile(r"(#{1,9}) (.+)")
_CELL_BORDER = re.compile(r"(?<= )\|(?= )")
_TABLE_RULE = re.compile(r"\|(?:---\|)+")
_STRUCK = re.compile(r"\[struck out: ((?:[^\[\]]|\[[^\[\]]*\])++)\]")


def as_text(document: DocumentText) -> str:
    if not document.has_pages:
        return f"{document.text}\n"
    return "\n".join(f"[p. {number}]\n{page}\n" for number, page in enumerate(document.pages, 1) if page)


def pages_in(text: str) -> dict[int, str]:
    """The pages that `as_text` wrote, by number. Any text before them is page 0."""
    before, *parts = _PAGE_BREAK.split(text)
    pages = {0: before}
    for number, page in zip(map(int, parts[::2]), parts[1::2], strict=True):
        pages[number] = pages.get(number, "") + page
    return pages


def as_html(text: str, addresses: Collection[str]) -> str:
    """Pages, headings, tables and struck text are formatted. All else is shown as written."""
    known, html = set(addresses), []
    shown = (line for line in text.splitlines() if not _TABLE_RULE.fullmatch(line))
    for kind, run in groupby(shown, _kind):
        lines = list(run)
        if kind == "page":
            html += [f'<p class="page-number" id="p-{line[4:-1]}">{line}</p>' for line in lines]
        elif kind == "heading":
            html += [_heading(line, known) for line in lines]
        elif kind == "table":
            rows = [_row(line, "td" if place else "th", known) for place, line in enumerate(lines)]
            html.append(f'<table tabindex="0">{"".join(rows)}</table>')
        elif kind == "text":
            html.append('<p dir="auto">{}</p>'.format("\n".join(_inline(line, known) for line in lines)))
    return "".join(html)


def _kind(line: str) -> str:
    if PAGE_LINE.match(line):
        return "page"
    if _HEADING.match(line):
        return "heading"
    if line.startswith("| ") and line.endswith(" |"):
        return "table"
    return "text" if line.strip() else "blank"


def _heading(line: str, known: set[str]) -> str:
    marks, _, title = line.partition(" ")
    tag = f"h{min(len(marks), 6)}"
    return f"<{tag}>{_inline(title, known)}</{tag}>"


def _row(line: str, tag: str, known: set[str]) -> str:
    cells = (cell.strip().replace("¦", "|") for cell in _CELL_BORDER.split(line[1:-1]))
    return f"<tr>{''.join(f'<{tag}>{_inline(cell, known)}</{tag}>' for cell in cells)}</tr>"


def _inline(text: str, known: set[str]) -> str:
    parts = [link_addresses(part, known) if "://" in part else escape(part) for part in _STRUCK.split(text)]
    return "".join(f"<s>{part}</s>" if place % 2 else part for place, part in enumerate(parts))
