"""What org admins are told about a payment: in their Inbox, by mail and on the admin's pages."""

from django.db.models import QuerySet
from django.urls import reverse
from django.utils.dateformat import format as format_date
from django.utils.text import Truncator

from billing.models import Plan, StripeSubscription, Subscription
from orgs import notifications
from orgs.models import Member, Organization, Role


def overdue(failed: StripeSubscription) -> str:
    is_at_stake = failed.plan and not Subscription.current().is_set_by_operator
    if not (is_at_stake and failed.grace_ends_at):
        return "A payment failed. Update your payment method, or cancel the subscription"
    if failed.grace_is_over:
        return f"A payment is overdue. Pay it to get the {failed.plan} plan back"
    deadline = format_date(failed.grace_ends_at, "F j, H:i")
    return f"A payment failed. Update your payment method by {deadline} UTC to keep the {failed.plan} plan"


def downgraded(old: Plan, new: Plan) -> str:
    return f"The {old} plan has ended, and you are on {new}. Your settings and data are kept"


def tell_admins(org: Organization, text: str) -> None:
    # An Inbox line holds 200 characters.
    line = Truncator(f"{Truncator(org.name).chars(40)}: {text}").chars(200)
    for admin in _admins():
        notifications.notify(admin, line, reverse("admin:plans"), by_mail=True)


def withdraw() -> None:
    for admin in _admins():
        notifications.withdraw(admin, reverse("admin:plans"))


def _admins() -> QuerySet[Member]:
    return Member.objects.filter(role=Role.ADMIN, is_active=True, waits_for="").select_related("user")
