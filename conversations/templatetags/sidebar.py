from typing import Any

from django import template
from django.db.models import Q

from conversations import access
from conversations.models import Conversation
from orgs.models import Member
from projects.access import administers

register = template.Library()

PAGE_SIZE = 50


@register.simple_tag
def recent_conversations(member: Member, skip: int = 0) -> dict[str, Any]:
    start = skip or 0
    latest = access.listed(member).exclude(title="", has_attachments=False).order_by("-updated_at")
    ids = list(latest.values_list("id", flat=True)[start : start + PAGE_SIZE + 1])
    page = access.with_held(Conversation.objects.filter(id__in=ids[:PAGE_SIZE])).select_related("project")
    page = page.annotate(may_manage=Q(owner=member) | administers(member, "project_id"))
    return {"page": list(page.order_by("-updated_at")), "has_older": len(ids) > PAGE_SIZE}
