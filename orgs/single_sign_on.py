"""OpenID Connect. Imported only where OIDC_URL is set."""

import logging
from typing import Any

from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialLogin
from allauth.socialaccount.providers.base import AuthError
from allauth.socialaccount.providers.openid_connect import views
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from requests import PreparedRequest, Session
from requests.adapters import HTTPAdapter

from core.network import new_tls_context, proxy_for
from orgs.invitations import open_invitations

log = logging.getLogger(__name__)


class _ProxyAndTLSAdapter(HTTPAdapter):
    """By itself, requests ignores SSL_CERT_FILE and sends even loopback through the proxy."""

    def send(self, request: PreparedRequest, *args: Any, **options: Any) -> Any:
        proxy = proxy_for(request.url or "")
        options["proxies"] = {"all": proxy} if proxy else {}
        return super().send(request, *args, **options)

    def build_connection_pool_key_attributes(self, *args: Any, **options: Any) -> Any:
        host, pool = super().build_connection_pool_key_attributes(*args, **options)
        # Use a new TLS context: requests would add its own CA certificates to the shared one.
        return host, {**pool, "ssl_context": new_tls_context(settings.SSL_CERT_FILE)}


class Adapter(DefaultSocialAccountAdapter):
    def get_requests_session(self) -> Session:
        session: Session = super().get_requests_session()
        for scheme in ("http://", "https://"):
            session.mount(scheme, _ProxyAndTLSAdapter())
        return session

    def is_open_for_signup(self, request: HttpRequest, sociallogin: SocialLogin) -> bool:
        """Requires an address that the identity provider has verified, and an invitation or OPEN_SIGNUP."""
        verified = [address.email.lower() for address in sociallogin.email_addresses if address.verified]
        if not verified:
            return False
        return settings.OPEN_SIGNUP or open_invitations().filter(email__in=verified).exists()

    def on_authentication_error(
        self, request: HttpRequest, provider: Any, error: str = "", exception: object = None, **more: Any
    ) -> None:
        if error != AuthError.CANCELLED:
            raise ImmediateHttpResponse(_failed(request, exception, status=401))


def start(request: HttpRequest, provider_id: str) -> HttpResponse:
    """Wraps allauth's login view, which gives a 500 if the provider's discovery document is unreachable."""
    try:
        return views.login(request, provider_id)
    except OSError as error:
        return _failed(request, error, status=502)


def _failed(request: HttpRequest, cause: object, *, status: int) -> HttpResponse:
    # Only the type: the message may quote a token.
    log.warning("Single sign-on failed (%s).", type(cause).__name__ if cause else "refused or expired")
    return render(request, "orgs/sign_on_failed.html", status=status)
