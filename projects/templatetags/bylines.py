from typing import Any

from django import template
from django.utils.html import format_html

from orgs.templatetags.people import person
from projects.models import FileVersion

register = template.Library()


@register.simple_tag(takes_context=True)
def byline(context: Any, version: FileVersion) -> str:
    who = person(context, version.author)
    if version.agent:
        who = format_html("@{} for {}", version.agent, who)
    if version.approved_by:
        who = format_html("{}, approved by {}", who, person(context, version.approved_by))
    return who
