from typing import Any

from django import template

from conversations.models import Conversation, Message
from orgs.models import Member
from research.studies.views import card_context

register = template.Library()


@register.inclusion_tag("research/card.html")
def study_card(member: Member, message: Message, conversation: Conversation) -> dict[str, Any]:
    if not (study := getattr(message, "study", None)):  # It is being erased.
        return {}
    study.conversation = conversation
    return card_context(member, study)
