"""django-allauth adapters, and helpers that build absolute links."""

from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.forms import default_token_generator
from allauth.account.utils import user_pk_to_url_str
from allauth.mfa.adapter import DefaultMFAAdapter
from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse

from orgs import keys
from orgs.models import User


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


def site_address(request: HttpRequest) -> str:
    return settings.SITE_URL or request.build_absolute_uri("/").rstrip("/")


def site_link(path: str) -> str:
    """An absolute URL, for code that has no request to take the host from."""
    return (settings.SITE_URL or "http://127.0.0.1:8000") + path


def password_link(user: User) -> str:
    key = {"uidb36": user_pk_to_url_str(user), "key": default_token_generator.make_token(user)}
    return site_link(reverse("account_reset_password_from_key", kwargs=key))
