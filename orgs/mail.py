"""Sending mail. A request never waits for the mail server: it calls `send_later`."""

import logging
from collections.abc import Callable, Hashable
from functools import partial

from django.core.mail import EmailMessage
from django.db import transaction

from core import threads
from core.fair_pool import FairPool
from core.text import one_line
from orgs.models import Member, Role

log = logging.getLogger(__name__)

_SENDERS = FairPool("mail", threads=2, share=1)


def compose(to: list[str], subject: str, body: str) -> EmailMessage:
    return EmailMessage(f"[Citewell] {one_line(subject)}", body, to=to)


def send(message: EmailMessage) -> bool:
    try:
        message.send()
    except OSError as error:
        log.warning("A mail could not be sent (%s). Check EMAIL_URL.", type(error).__name__)
        return False
    return True


def send_later(owner: Hashable, deliver: Callable[[], object]) -> None:
    """Runs `deliver`, which calls `send`, after the commit. Owners take turns."""

    def run() -> None:
        try:
            deliver()
        except Exception:
            log.exception("A mail could not be sent.")

    transaction.on_commit(partial(threads.start, _SENDERS, owner, run))


def mail_admins(subject: str, body: str) -> bool:
    admins = Member.objects.filter(role=Role.ADMIN, is_active=True, user__is_active=True)
    return send(compose(list(admins.values_list("user__email", flat=True)), subject, body))
