from typing import Any

from django.core.paginator import Page, Paginator
from django.http import HttpRequest

PER_PAGE = 100


def page_of(request: HttpRequest, rows: Any) -> "Page[Any]":
    """For templates/pager.html."""
    return Paginator(rows, PER_PAGE).get_page(request.GET.get("page"))


def parse_int(text: str | None, default: int) -> int:
    """Parses a non-negative integer from a URL or a header. Anything else gives `default`."""
    return int(text) if text and text.isdecimal() and len(text) <= 15 else default
