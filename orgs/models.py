import uuid
from typing import TYPE_CHECKING, Any, ClassVar

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.core.exceptions import PermissionDenied
from django.core.validators import validate_email
from django.db import models
from django.utils import timezone
from django_scopes import ScopedManager


class UUIDModel(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    created_at = models.DateTimeField("created", default=timezone.now, editable=False)

    class Meta:
        abstract = True


class UserManager(BaseUserManager["User"]):
    def for_email(self, email: str) -> "User":
        """The account with this address. A new one has no password, so only proof can open it."""
        email = email.strip().lower()
        validate_email(email)
        blank = User()
        blank.set_unusable_password()
        return self.get_or_create(email=email, defaults={"password": blank.password, "proven": True})[0]

    def create_superuser(self, email: str, password: str | None = None) -> "User":
        user = self.for_email(email)
        user.is_superuser = True
        user.set_password(password)
        user.save()
        return user


class User(UUIDModel, AbstractBaseUser):
    """A person, who may be a member of several organizations."""

    email = models.EmailField("e-mail address", unique=True)
    # Chosen freely, so it identifies nobody: whatever is recorded has the address.
    name = models.CharField(max_length=80, blank=True)
    is_active = models.BooleanField("may sign in", default=True)
    is_superuser = models.BooleanField("operator", default=False, help_text="Manages every organization.")
    # Read it through `is_proven` in orgs/proof.py. None for an account that 0.1.0 made.
    proven = models.BooleanField(null=True, default=False, editable=False)

    objects: ClassVar[UserManager] = UserManager()

    USERNAME_FIELD = "email"

    def __str__(self) -> str:
        return self.email

    def get_full_name(self) -> str:
        return self.name


class Organization(UUIDModel):
    slug = models.SlugField(unique=True)
    name = models.CharField(max_length=100)
    # How long a conversation is kept after its last message. None is for ever.
    keep_days = models.PositiveIntegerField(null=True, blank=True)
    # When an admin last changed who receives its conversations. See agents/own_model/notice.py.
    model_changed_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class OrgOwned(UUIDModel):
    """A tenant's row. Reading one outside `scope(org=...)` raises."""

    # Not indexed: every query filters by organization, so SQLite would pick this over a better index.
    org = models.ForeignKey(
        Organization, models.CASCADE, related_name="+", verbose_name="organization", db_index=False
    )

    if TYPE_CHECKING:
        objects = models.Manager()
    else:
        objects = ScopedManager(org="org_id")

    class Meta:
        abstract = True


class Role(models.TextChoices):
    ADMIN = "admin", "Org admin"
    AUTHOR = "author", "Agent author"
    MEMBER = "member", "Member"


class Member(OrgOwned):
    class WaitsFor(models.TextChoices):
        """Why the person cannot use the membership yet. See orgs/proof.py."""

        PROOF = "proof", "proof of their address"
        CONSENT = "consent", "them to keep the membership"

    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    role = models.CharField(max_length=10, choices=Role, default=Role.MEMBER)
    # A removed member's row stays, so that what they wrote keeps its author.
    is_active = models.BooleanField(default=True)
    waits_for = models.CharField(max_length=10, choices=WaitsFor, blank=True)
    # The organization's `model_changed_at` when this person last confirmed that they had read of it.
    model_change_seen = models.DateTimeField(null=True, editable=False)

    # The interface that this request came through, for the audit log.
    via = "command"

    class Meta:
        constraints = [models.UniqueConstraint(fields=["org", "user"], name="one_membership")]

    def __str__(self) -> str:
        return self.user.email if self.user_id else "the operator"

    @classmethod
    def operator(cls, org: Organization, user: User | None = None) -> "Member":
        """An unsaved admin Member, which lets the operator call the same actions as an org admin."""
        member = cls(org=org, role=Role.ADMIN)
        if user:
            member.user, member.via = user, "admin"
        return member

    def if_active(self) -> "models.QuerySet[Member]":
        """Its row as it is now, or nothing once the member is removed or the account is closed."""
        return Member.objects.filter(id=self.id, is_active=True, user__is_active=True)

    @property
    def is_admin(self) -> bool:
        return self.role == Role.ADMIN

    @property
    def is_author(self) -> bool:
        return self.role in (Role.ADMIN, Role.AUTHOR)

    def require_operator(self) -> None:
        if self.user_id and not self.user.is_superuser:
            raise PermissionDenied("Only the operator can do this.")

    def require_admin(self) -> None:
        if not self.is_admin:
            raise PermissionDenied("Only an org admin can do this.")

    def require_author(self) -> None:
        if not self.is_author:
            raise PermissionDenied("Only an agent author or an org admin can do this.")


class Token(OrgOwned):
    member = models.ForeignKey(Member, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    ending = models.CharField(max_length=4)

    def __str__(self) -> str:
        return f"{self.name} (…{self.ending})"


class Invitation(OrgOwned):
    email = models.EmailField("e-mail address")
    role = models.CharField(max_length=10, choices=Role, default=Role.MEMBER)
    digest = models.CharField(max_length=64, unique=True)
    invited_by = models.CharField(max_length=254)
    expires_at = models.DateTimeField("expires")
    # Only an e-mailed link proves that whoever opens it owns the address.
    mailed = models.BooleanField(default=False)
    # While its mail waits to be sent, nobody is shown the link.
    is_sending = models.BooleanField(default=False)

    def __str__(self) -> str:
        return self.email


class StoredKey(OrgOwned):
    """A secret for an outside service, encrypted. See orgs/keys.py."""

    name = models.CharField(max_length=100)
    sealed = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["org", "name"], name="one_key_a_name")]


class Notification(OrgOwned):
    """A line in a member's Inbox. It says that something happened, and never what was written."""

    member = models.ForeignKey(Member, models.CASCADE, related_name="+")
    text = models.CharField(max_length=200)
    link = models.CharField(max_length=200)
    is_read = models.BooleanField(default=False)


class Receipt(models.Model):
    """The outcome of a recent request, encrypted. See orgs/receipts.py."""

    key = models.CharField(max_length=64, primary_key=True)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)
    # Empty while the request is being handled.
    sealed = models.TextField(blank=True)


class AuditEvent(OrgOwned):
    # Text, not foreign keys: an entry has to outlive its actor and its target.
    actor = models.CharField("who", max_length=254)
    via = models.CharField("through", max_length=20)
    action = models.CharField(max_length=50)
    target = models.CharField("what", max_length=300)
    before: "models.JSONField[dict[str, Any]]" = models.JSONField(default=dict)
    after: "models.JSONField[dict[str, Any]]" = models.JSONField(default=dict)

    class Meta:
        ordering = ["-created_at"]
        indexes = [models.Index(fields=["org", "-created_at"]), models.Index(fields=["-created_at"])]
        verbose_name = "audit log entry"
        verbose_name_plural = "audit log entries"

    def __str__(self) -> str:
        return self.action
