from typing import Any

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe

from conversations import access
from conversations.engine.markdown import link_addresses
from conversations.engine.sources import typed_addresses
from orgs.models import Member

register = template.Library()

LISTED = 50


@register.simple_tag
def recent_conversations(member: Member, words: str = "", skip: int = 0) -> dict[str, Any]:
    skip = skip or 0
    found = access.matching(access.conversations(member).exclude(title=""), words)
    page = list(found.order_by("-updated_at")[skip : skip + LISTED + 1])
    return {"page": page[:LISTED], "next": skip + LISTED if len(page) > LISTED else None}


@register.filter
def with_links(text: str) -> SafeString:
    """What a person typed stays as they typed it, with its addresses as links."""
    return mark_safe(link_addresses(text, typed_addresses([text])))


@register.simple_tag
def icon(name: str) -> SafeString:
    return format_html('<svg class="icon" aria-hidden="true"><use href="#icon-{}"/></svg>', name)
