from django import template

from billing.models import StripeSubscription
from billing.payments import notices, stripe_api
from orgs.models import Member

register = template.Library()


@register.simple_tag
def overdue_notice(member: Member | None) -> str:
    if not (member and stripe_api.is_set_up()):
        return ""
    failed = StripeSubscription.running().exclude(grace_ends_at=None).first()
    return notices.overdue(failed) if failed else ""
