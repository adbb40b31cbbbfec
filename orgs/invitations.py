"""Inviting people. A link works once, for a week, and only for the address that it was made for."""

import secrets
from datetime import timedelta
from enum import StrEnum, auto
from functools import partial

from django.conf import settings
from django.core.exceptions import PermissionDenied, ValidationError
from django.core.mail import EmailMessage
from django.db import transaction
from django.db.models import QuerySet
from django.http import Http404, HttpRequest
from django.urls import reverse
from django.utils import timezone
from django_scopes import scope

from orgs import mail
from orgs.actions import add_member, digest
from orgs.audit import record
from orgs.models import Invitation, Member, User
from orgs.proof import is_proven, prove, record_proof
from orgs.throttle import count

SENDING, MAILED, UNSENT = "sending", "mailed", "unsent"
VALID_FOR = timedelta(days=7)
MAX_INVITES_PER_DAY = 500
# After this long a mail counts as lost, to a restart or a slow server, and the admin is given the link.
SENDING_FOR = timedelta(minutes=2)


def invite(*, actor: Member, email: str, role: str, base_url: str) -> tuple[Invitation, str]:
    """Returns the link too, which the admin may be shown only if `delivery_of` says UNSENT."""
    actor.require_admin()
    email = email.strip().lower()
    if Member.objects.filter(user__email=email, is_active=True).exists():
        raise ValidationError(f"{email} is already a member.")
    if count(f"invitations:{actor.org_id}", seconds=86_400) > MAX_INVITES_PER_DAY:
        raise ValidationError(f"An organization can invite {MAX_INVITES_PER_DAY} people a day.")
    secret = secrets.token_urlsafe(32)
    with transaction.atomic():
        Invitation.objects.filter(email=email).delete()
        invitation = Invitation.objects.create(
            org_id=actor.org_id,
            email=email,
            role=role,
            digest=digest(secret),
            invited_by=str(actor),
            is_sending=settings.HAS_MAIL,
            expires_at=timezone.now() + VALID_FOR,
        )
        record(actor, "member.invited", email, after={"role": role})

    link = base_url + reverse("join", args=[secret])
    body = f"{actor} invites you to {actor.org} on Citewell.\n\n{link}\n\nThe link works once, for 7 days."
    if settings.HAS_MAIL:
        message = mail.compose([email], f"Join {actor.org}", body)
        mail.send_later(actor.org_id, partial(_deliver, invitation, message))
    return invitation, link


def _deliver(invitation: Invitation, message: EmailMessage) -> None:
    with scope(org=invitation.org_id):
        unsent = Invitation.objects.filter(id=invitation.id, is_sending=True)
        if unsent.exists():
            unsent.update(mailed=mail.send(message), is_sending=False)


def delivery_of(ids: list[str]) -> dict[str, str]:
    """SENDING, MAILED or UNSENT for each invitation that is still open. The last two never change."""
    rows = Invitation.objects.filter(id__in=ids)
    if settings.HAS_MAIL:
        rows.filter(is_sending=True, created_at__lt=timezone.now() - SENDING_FOR).update(is_sending=False)
    return {str(row.id): SENDING if row.is_sending else MAILED if row.mailed else UNSENT for row in rows}


@transaction.atomic
def withdraw(*, actor: Member, invitation: Invitation) -> None:
    actor.require_admin()
    record(actor, "member.invitation_withdrawn", invitation)
    invitation.delete()


def open_invitations() -> QuerySet[Invitation]:
    """Unexpired invitations of all organizations: the invitee is not a member yet, so there is no scope."""
    with scope(org=None):
        return Invitation.objects.filter(expires_at__gt=timezone.now()).select_related("org")


class NextStep(StrEnum):
    """What the holder of an invitation's link has to do."""

    CHOOSE_PASSWORD = auto()
    SIGN_IN = auto()
    PROVE = auto()
    JOIN = auto()


def next_step(invitation: Invitation, visitor: object) -> NextStep:
    user = User.objects.filter(email=invitation.email).first()
    if user is None or (invitation.mailed and user.is_active and not is_proven(user)):
        return NextStep.CHOOSE_PASSWORD
    # The inviting admin may have seen the link, so it must never sign anyone in to an existing account.
    if user != visitor:
        return NextStep.SIGN_IN
    with scope(org=invitation.org_id):
        may_join = is_proven(user) or Member.objects.filter(user=user, waits_for="").exists()
    return NextStep.JOIN if may_join else NextStep.PROVE


@transaction.atomic
def accept(invitation: Invitation, request: HttpRequest, *, password: str = "") -> Member:
    step = next_step(invitation, request.user)
    if step != (NextStep.CHOOSE_PASSWORD if password else NextStep.JOIN):
        raise PermissionDenied(f"Sign in as {invitation.email} first.")
    if not open_invitations().filter(id=invitation.id).delete()[0]:
        raise Http404

    user, is_new = User.objects.get_or_create(email=invitation.email)
    if password:
        if invitation.mailed and is_new:
            record_proof(user)
        elif invitation.mailed:
            prove(user, request)
        elif not is_new:
            raise Http404  # Someone else made the account just now.
        user.set_password(password)
        user.save()

    acting_admin = Member.operator(invitation.org, user)
    acting_admin.via = "invitation"
    with scope(org=invitation.org_id):
        return add_member(actor=acting_admin, email=user.email, role=invitation.role)
