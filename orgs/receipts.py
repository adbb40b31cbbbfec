"""Keeps the outcome of a request for an hour, so that it can be shown again."""

import base64
import hashlib
import json
import secrets
from datetime import timedelta
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.crypto import salted_hmac

from orgs.models import Receipt

KEPT_FOR = timedelta(hours=1)


class Ticket:
    """Finds and decrypts one receipt. It is made from what the client sends, and is never stored."""

    def __init__(self, *parts: object) -> None:
        self._secret = salted_hmac("receipt", repr(parts), algorithm="sha256").digest()
        self.key = hashlib.sha256(self._secret).hexdigest()

    @property
    def receipt(self) -> QuerySet[Receipt]:
        return Receipt.objects.filter(key=self.key)

    def seal(self, outcome: object) -> str:
        return self._cipher().encrypt(json.dumps(outcome).encode()).decode()

    def outcome(self) -> Any:
        """None if there is none yet, or it has expired."""
        found = self.receipt.filter(created_at__gt=timezone.now() - KEPT_FOR).exclude(sealed="").first()
        return json.loads(self._cipher().decrypt(found.sealed)) if found else None

    def _cipher(self) -> Any:
        from cryptography.fernet import Fernet

        return Fernet(base64.urlsafe_b64encode(self._secret))


def delete_expired() -> None:
    Receipt.objects.filter(created_at__lt=timezone.now() - KEPT_FOR).delete()


def redirect_to_result(request: HttpRequest, result: object, path: str = "") -> HttpResponse:
    """For a result that is stored nowhere else, such as a new token: it survives a reload of its page."""
    name, path = secrets.token_urlsafe(16), path or request.path
    ticket = Ticket(request.session.session_key, path, name)
    Receipt.objects.create(key=ticket.key, sealed=ticket.seal(result))
    return redirect(f"{path}?result={name}")


def result_of(request: HttpRequest) -> Any:
    """What `redirect_to_result` kept for this page and this session, or None."""
    name = request.GET.get("result")
    return Ticket(request.session.session_key, request.path, name).outcome() if name else None
