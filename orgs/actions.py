import hashlib
import secrets

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q, QuerySet

from orgs.access import announce_change
from orgs.audit import record, record_change
from orgs.models import Invitation, Member, Organization, Role, Token, User
from orgs.proof import is_proven

MAX_TOKENS = 1000


def lock_organization(actor: Member) -> None:
    """Locks the organization's row, so that concurrent edits run in turn and limit checks cannot race."""
    Organization.objects.select_for_update(no_key=True).get(id=actor.org_id)


@transaction.atomic
def add_member(*, actor: Member, email: str, role: str = Role.MEMBER) -> Member:
    """Adds the person, or reactivates a removed member. An active member keeps their role."""
    actor.require_admin()
    lock_organization(actor)
    user = User.objects.for_email(email)
    member = Member.objects.filter(user=user).first() or Member(org=actor.org, user=user, is_active=False)
    if not member.is_active:
        # Whoever holds an unproven account may not be the person whom the operator means.
        is_safe = user.id == actor.user_id or is_proven(user)
        member.is_active, member.role = True, role
        member.waits_for = "" if is_safe else Member.WaitsFor.PROOF
        member.save()
        member.project_roles.all().delete()
        record(actor, "member.added", user, after={"role": role})
    return member


@transaction.atomic
def set_role(*, actor: Member, member: Member, role: str) -> None:
    actor.require_admin()
    lock_organization(actor)
    member.refresh_from_db()
    if role != Role.ADMIN:
        _require_another_admin(member)
        _withdraw_invitations_of(actor, member)
    record_change(actor, "member.role_changed", member, before={"role": member.role}, after={"role": role})
    member.role = role
    member.save(update_fields=["role"])


@transaction.atomic
def remove_member(*, actor: Member, member: Member) -> None:
    actor.require_admin()
    lock_organization(actor)
    member.refresh_from_db()
    if member.is_active:
        _require_another_admin(member)
        _deactivate(actor, member)


@transaction.atomic
def keep_or_leave(*, actor: Member, keep: bool) -> None:
    """Decides on a membership from before the address was proven. Even the last admin may leave it."""
    if keep:
        Member.objects.filter(id=actor.id).update(waits_for="")
        record(actor, "member.kept", actor)
    else:
        _deactivate(actor, actor)


def _deactivate(actor: Member, member: Member) -> None:
    member.is_active = False
    member.save(update_fields=["is_active"])
    member.tokens.all().delete()
    _withdraw_invitations_of(actor, member)
    record(actor, "member.removed", member, before={"role": member.role})
    announce_change(actor.org_id)


def invitations_of(member: Member) -> QuerySet[Invitation]:
    """Those by which a demoted or removed member could regain access."""
    return Invitation.objects.filter(Q(invited_by=str(member)) | Q(email=str(member)), org=member.org_id)


def _withdraw_invitations_of(actor: Member, member: Member) -> None:
    for invitation in invitations_of(member):
        record(actor, "member.invitation_withdrawn", invitation)
        invitation.delete()


def _require_another_admin(leaving: Member) -> None:
    admins = Member.objects.filter(role=Role.ADMIN, is_active=True, user__is_active=True, waits_for="")
    if leaving.is_admin and not admins.exclude(id=leaving.id).exists():
        raise ValidationError(f"{leaving} is the last org admin. Make someone else an admin first.")


def digest(secret: str) -> str:
    # A secret of 256 random bits needs no salt and no slow hash.
    return hashlib.sha256(secret.encode()).hexdigest()


@transaction.atomic
def create_token(*, actor: Member, name: str) -> str:
    """Returns the plaintext token. Only its hash and last four characters are stored."""
    lock_organization(actor)
    if actor.tokens.count() >= MAX_TOKENS:
        raise ValidationError(f"You can have {MAX_TOKENS} tokens. Revoke one first.")
    secret = "cw_" + secrets.token_urlsafe(32)
    token = Token.objects.create(
        org_id=actor.org_id, member=actor, name=name, digest=digest(secret), ending=secret[-4:]
    )
    record(actor, "token.created", token)
    return secret


@transaction.atomic
def revoke_token(*, actor: Member, token: Token) -> None:
    if token.member_id != actor.id:
        actor.require_admin()
    record(actor, "token.revoked", token)
    token.delete()
    announce_change(actor.org_id)
