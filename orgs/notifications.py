"""Tells a member, in their Inbox, that something happened while they were away."""

from datetime import timedelta
from functools import partial

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone
from django_scopes import scope

from orgs import mail
from orgs.links import site_link
from orgs.models import Member, Notification

KEPT_FOR = timedelta(days=30)


def notify(member: Member, text: str, link: str, *, by_mail: bool = False) -> None:
    """It replaces any earlier one with that link."""
    withdraw(member, link)
    Notification.objects.create(org_id=member.org_id, member=member, text=text, link=link)
    if by_mail and settings.HAS_MAIL and member.if_active().exists():
        message = mail.compose([member.user.email], text, f"{text}.\n\n{site_link(link)}\n")
        mail.send_later(member.org_id, partial(mail.send, message))


def withdraw(member: Member, link: str) -> None:
    latest(member).filter(link=link).delete()


def latest(member: Member) -> QuerySet[Notification]:
    return Notification.objects.filter(member=member).order_by("-created_at")


def unread(member: Member) -> QuerySet[Notification]:
    return latest(member).filter(is_read=False)


def mark_read(member: Member, link: str = "") -> None:
    """Those whose link starts so. Pages call it, so it writes only if there are any."""
    if (found := unread(member).filter(link__startswith=link)).exists():
        found.update(is_read=True)


def delete_expired() -> None:
    with scope(org=None):
        Notification.objects.filter(created_at__lt=timezone.now() - KEPT_FOR).delete()
