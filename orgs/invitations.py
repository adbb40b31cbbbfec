"""Inviting people. A link works once, for a week, and only for the address that it was made for."""

import secrets
from datetime import timedelta

from allauth.account.models import EmailAddress
from django.conf import settings
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.http import Http404
from django.urls import reverse
from django.utils import timezone
from django_scopes import scope

from orgs import mail
from orgs.actions import add_member, digest
from orgs.audit import record
from orgs.models import Invitation, Member, User
from orgs.throttle import count

VALID_FOR = timedelta(days=7)
MAX_INVITES_PER_DAY = 500


def invite(*, actor: Member, email: str, role: str, base_url: str) -> str | None:
    """Mails the link or, where that cannot be done, returns it for the admin to pass on."""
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
            expires_at=timezone.now() + VALID_FOR,
        )
        record(actor, "member.invited", email, after={"role": role})

    link = base_url + reverse("join", args=[secret])
    body = f"{actor} invites you to {actor.org} on Citewell.\n\n{link}\n\nThe link works once, for 7 days."
    if settings.HAS_MAIL and mail.send([email], f"Join {actor.org}", body):
        Invitation.objects.filter(id=invitation.id).update(mailed=True)
        return None
    return link


@transaction.atomic
def withdraw(*, actor: Member, invitation: Invitation) -> None:
    actor.require_admin()
    record(actor, "member.invitation_withdrawn", invitation)
    invitation.delete()


def open_invitations() -> QuerySet[Invitation]:
    """Unexpired invitations of all organizations: the invitee is not a member yet, so there is no scope."""
    with scope(org=None):
        return Invitation.objects.filter(expires_at__gt=timezone.now()).select_related("org")


@transaction.atomic
def accept(invitation: Invitation, *, signed_in: User | None, password: str = "") -> Member:
    user = User.objects.filter(email=invitation.email).first()
    # The inviting admin may have seen the link, so it must never sign anyone in to an existing account.
    if user and user != signed_in:
        raise PermissionDenied(f"Sign in as {invitation.email} first.")
    if not open_invitations().filter(id=invitation.id).delete()[0]:
        raise Http404
    if user is None:
        user = User.objects.for_email(invitation.email)
        user.set_password(password)
        user.save()
        EmailAddress.objects.create(user=user, email=user.email, primary=True, verified=invitation.mailed)
    acting_admin = Member.operator(invitation.org, user)
    acting_admin.via = "invitation"
    with scope(org=invitation.org_id):
        return add_member(actor=acting_admin, email=user.email, role=invitation.role)
