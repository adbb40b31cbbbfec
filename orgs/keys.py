"""Secrets for outside services: encrypted under SECRET_KEY, and never shown again."""

import base64
from functools import cache
from typing import TYPE_CHECKING

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.crypto import salted_hmac

from orgs.audit import record
from orgs.models import Member, StoredKey

if TYPE_CHECKING:
    from cryptography.fernet import MultiFernet

MAX_KEY_LENGTH = 4000


class CannotDecrypt(Exception):
    """The value was encrypted under a SECRET_KEY that this installation no longer has."""


@cache
def _cipher(*secrets: str) -> "MultiFernet":
    from cryptography.fernet import Fernet, MultiFernet

    keys = (salted_hmac("stored keys", "", secret, algorithm="sha256").digest() for secret in secrets)
    return MultiFernet(Fernet(base64.urlsafe_b64encode(key)) for key in keys)


def encrypt(text: str) -> str:
    return _cipher(settings.SECRET_KEY).encrypt(text.encode()).decode()


def decrypt(sealed: str) -> str:
    from cryptography.fernet import InvalidToken

    try:
        return _cipher(settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS).decrypt(sealed).decode()
    except InvalidToken:
        raise CannotDecrypt from None


def first_stored(*names: str) -> str:
    """The first of these keys that is stored, or "". Raises CannotDecrypt."""
    stored = {key.name: key.sealed for key in StoredKey.objects.filter(name__in=names)}
    return next((decrypt(stored[name]) for name in names if name in stored), "")


def is_stored(name: str) -> bool:
    return StoredKey.objects.filter(name=name).exists()


def clean(typed: str) -> str:
    secret = typed.strip()
    if len(secret) > MAX_KEY_LENGTH or not (secret.isascii() and secret.isprintable()):
        raise ValidationError(
            f"A key is one line of up to {MAX_KEY_LENGTH:,} plain characters. Copy it again."
        )
    return secret


@transaction.atomic
def store(*, actor: Member, name: str, label: str, secret: str) -> None:
    """An empty secret removes the key. The caller must check the actor's permission."""
    if secret := clean(secret):
        encrypted = encrypt(secret)
        StoredKey.objects.update_or_create(org_id=actor.org_id, name=name, defaults={"sealed": encrypted})
        record(actor, "key.set", label)
    elif StoredKey.objects.filter(name=name).delete()[0]:
        record(actor, "key.removed", label)
