"""Filters that render diffs and reveal invisible characters."""

from django import template
from django.utils.safestring import SafeString, mark_safe

from projects import diffs

register = template.Library()


@register.filter
def diff_html(diff: str) -> SafeString:
    return mark_safe(diffs.as_html(diff))


@register.filter
def reveal_invisible(text: str) -> SafeString:
    return mark_safe(diffs.reveal_invisible(text))
