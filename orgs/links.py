"""Absolute links to this installation."""

from contextlib import suppress

from allauth.account.forms import default_token_generator
from allauth.account.utils import user_pk_to_url_str
from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse

from orgs.models import User

DEFAULT_ADDRESS = "http://127.0.0.1:8000"
ADDRESS_FILE = "served_at"
_LOOPBACK_OF = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}


def site_address(request: HttpRequest | None = None) -> str:
    """SITE_URL, or else the request's host, or else where the server last listened."""
    if settings.SITE_URL:
        return settings.SITE_URL
    return request.build_absolute_uri("/").rstrip("/") if request else _served_address()


def site_link(path: str) -> str:
    """An absolute URL, for code that has no request to take the host from."""
    return site_address() + path


def password_link(user: User, request: HttpRequest | None = None) -> str:
    key = {"uidb36": user_pk_to_url_str(user), "key": default_token_generator.make_token(user)}
    return site_address(request) + reverse("account_reset_password_from_key", kwargs=key)


def record_served_address(host: str, port: int) -> None:
    """Kept in a file, because commands and Celery make links in other processes than the server."""
    if settings.SITE_URL:
        return
    host = _LOOPBACK_OF.get(host, host)
    address = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    with suppress(OSError):  # With SECRET_KEY and DATABASE_URL set, the server needs no writable home.
        settings.CITEWELL_HOME.mkdir(mode=0o700, parents=True, exist_ok=True)
        (settings.CITEWELL_HOME / ADDRESS_FILE).write_text(address)


def _served_address() -> str:
    try:
        return (settings.CITEWELL_HOME / ADDRESS_FILE).read_text().strip() or DEFAULT_ADDRESS
    except OSError:
        return DEFAULT_ADDRESS
