from typing import Any

from django import template

from orgs.models import Member
from orgs.names import name_of, shown

register = template.Library()


@register.simple_tag(takes_context=True)
def person(context: Any, who: Member | str) -> str:
    """A member, or an address that was recorded, by name."""
    if isinstance(who, Member):
        return shown(who.user.email, who.user.name)
    return shown(who, name_of(context.request, who))
