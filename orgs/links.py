"""Absolute links to this installation."""

from allauth.account.forms import default_token_generator
from allauth.account.utils import user_pk_to_url_str
from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse

from orgs.models import User


def site_address(request: HttpRequest) -> str:
    return settings.SITE_URL or request.build_absolute_uri("/").rstrip("/")


def site_link(path: str) -> str:
    """An absolute URL, for code that has no request to take the host from."""
    return (settings.SITE_URL or "http://127.0.0.1:8000") + path


def password_link(user: User) -> str:
    key = {"uidb36": user_pk_to_url_str(user), "key": default_token_generator.make_token(user)}
    return site_link(reverse("account_reset_password_from_key", kwargs=key))
