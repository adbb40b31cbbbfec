"""django-allauth adapters."""

from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.mfa.adapter import DefaultMFAAdapter
from django.conf import settings
from django.http import HttpRequest

from orgs import keys


class AccountAdapter(DefaultAccountAdapter):
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return settings.OPEN_SIGNUP

    def add_message(
        self, request: HttpRequest, level: int, template: str = "", *args: Any, **kw: Any
    ) -> None:
        # The page that follows already shows that signing in or out worked.
        if not template.endswith(("logged_in.txt", "logged_out.txt")):
            super().add_message(request, level, template, *args, **kw)


class MFAAdapter(DefaultMFAAdapter):
    def encrypt(self, text: str) -> str:
        return keys.encrypt(text)

    def decrypt(self, encrypted_text: str) -> str:
        return keys.decrypt(encrypted_text)


def installation(request: HttpRequest) -> dict[str, Any]:
    """Template context processor."""
    return {
        "has_mail": settings.HAS_MAIL,
        "open_signup": settings.OPEN_SIGNUP,
        "oidc_name": settings.OIDC_NAME,
    }
