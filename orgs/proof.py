"""Whether an account's holder has proven its address, and what proving it drops.

Proof is a mailed link, the operator's link or a verified single sign-on. An org admin's link is not, so
whoever set such an account up may not be the address's owner.
"""

from datetime import timedelta

from allauth.account.models import EmailAddress
from allauth.mfa.models import Authenticator
from django.conf import settings
from django.contrib import messages
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest
from django_scopes import scope

from orgs.access import announce_change
from orgs.audit import record
from orgs.models import AuditEvent, Member, Token, User

DROPPED = (
    "Your address is now proven. This account was set up without that proof, so its earlier password, API "
    "tokens, sessions, linked sign-ins and two-factor authentication have been removed."
)


def is_proven(user: User) -> bool:
    if user.proven is None:
        user.proven = _had_proof(user)
        User.objects.filter(id=user.id, proven=None).update(proven=user.proven)
    return user.proven


def _had_proof(user: User) -> bool:
    """0.1.0 recorded a mailed invitation and a single sign-on as proof, but not the operator's link."""
    if user.is_superuser or EmailAddress.objects.filter(user=user, verified=True).exists():
        return True
    with scope(org=None):
        with_the_account = user.created_at + timedelta(minutes=1)
        return _additions(user).exclude(actor=user.email).filter(created_at__lt=with_the_account).exists()


@transaction.atomic
def prove(user: User, request: HttpRequest) -> None:
    """Call it before storing the password or the identity that came with the proof."""
    was_proven = is_proven(user)
    record_proof(user)
    if was_proven:
        return

    user.set_unusable_password()  # This also ends every session.
    user.name = ""
    user.save(update_fields=["password", "name"])
    Authenticator.objects.filter(user=user).delete()
    if settings.OIDC_URL:
        user.socialaccount_set.all().delete()  # type: ignore[attr-defined]
    with scope(org=None):
        members = list(Member.objects.filter(user=user, is_active=True).select_related("user"))
    for member in members:
        with scope(org=member.org_id):
            _hand_over(member)
    messages.info(request, DROPPED)


def record_proof(user: User) -> None:
    """Drops nothing, so by itself it is only for an account that the same person has just made."""
    user.proven = True
    user.save(update_fields=["proven"])
    EmailAddress.objects.update_or_create(
        user=user, email=user.email, defaults={"verified": True, "primary": True}
    )


def _hand_over(member: Member) -> None:
    """Keeps what the operator made, which only the audit log tells apart from the rest."""
    by_command = AuditEvent.objects.filter(action="token.created", actor=str(member), via="command")
    kept = set(by_command.values_list("target", flat=True))
    dropped = [token.id for token in member.tokens.all() if str(token) not in kept]
    Token.objects.filter(id__in=dropped).delete()

    added = _additions(member.user).first()
    member.waits_for = "" if added and added.actor != str(member) else Member.WaitsFor.CONSENT
    member.save(update_fields=["waits_for"])
    member.via = "pages"
    record(member, "account.proven", member, after={"tokens revoked": len(dropped)})
    announce_change(member.org_id)


def _additions(user: User) -> QuerySet[AuditEvent]:
    """Newest first. Someone who joins by an invitation is recorded as adding themselves."""
    return AuditEvent.objects.filter(action="member.added", target=user.email)
