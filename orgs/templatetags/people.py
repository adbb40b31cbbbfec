from typing import Any

from django import template
from django.utils.html import format_html

from orgs.models import Member
from orgs.names import names_by_address

register = template.Library()


@register.simple_tag(takes_context=True)
def person(context: Any, who: Member | str) -> str:
    """A member, or an address that was recorded, by name."""
    request, email = context.request, str(who)
    if not hasattr(request, "names"):  # One query serves the whole page.
        request.names = names_by_address()
    name = request.names.get(email)
    return format_html('<bdi title="{}">{}</bdi>', email, name) if name else format_html("{}", email)
