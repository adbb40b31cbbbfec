import logging

from django.core.mail import send_mail

from core.text import one_line
from orgs.models import Member, Role

log = logging.getLogger(__name__)


def send(to: list[str], subject: str, body: str) -> bool:
    try:
        send_mail(f"[Citewell] {one_line(subject)}", body, None, to)
    except OSError as error:
        log.warning("A mail could not be sent (%s). Check EMAIL_URL.", type(error).__name__)
        return False
    return True


def mail_admins(subject: str, body: str) -> bool:
    admins = Member.objects.filter(role=Role.ADMIN, is_active=True, user__is_active=True)
    return send(list(admins.values_list("user__email", flat=True)), subject, body)
