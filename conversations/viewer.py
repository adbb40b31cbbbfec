"""One page of a stored text, for templates/conversations/viewer.html."""

import re
from typing import Any

from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from conversations.models.texts import PagedText
from core.paging import parse_int
from documents.tables import is_row

_MARK = re.compile(r"([0-9]{1,9})-([0-9]{1,9})")


def page_context(request: HttpRequest, document: PagedText) -> dict[str, Any]:
    """`?page=41&mark=10-80` marks those characters of that page."""
    number = min(max(parse_int(request.GET.get("page"), 1), 1), document.page_count)
    text = get_object_or_404(document.pages, number=number).text
    mark = _MARK.fullmatch(request.GET.get("mark", ""))
    start, end = sorted(map(int, mark.groups())) if mark else (0, 0)
    return {
        "document": document,
        "number": number,
        "table_heading": _table_heading(document, number, text),
        "before": text[:start],
        "marked": text[start:end],
        "after": text[end:],
    }


def _table_heading(document: PagedText, number: int, text: str) -> str:
    """Of a table that goes on from an earlier part."""
    if not is_row(text) or text.partition("\n")[2].startswith("|---"):
        return ""
    earlier = document.pages.filter(number__lt=number, text__contains="\n|---").order_by("-number").first()
    return earlier.text.rpartition("\n|---")[0].rpartition("\n")[2] if earlier else ""
