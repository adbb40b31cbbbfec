"""OpenID Connect. Imported only where OIDC_URL is set."""

import logging
from typing import Any

from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialLogin
from allauth.socialaccount.providers.base import AuthError, AuthProcess
from allauth.socialaccount.providers.openid_connect import views
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from requests import PreparedRequest, Session
from requests.adapters import HTTPAdapter

from core.network import new_tls_context, proxy_for
from orgs.invitations import open_invitations
from orgs.proof import prove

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

    def populate_user(self, request: HttpRequest, sociallogin: SocialLogin, data: dict[str, Any]) -> Any:
        # This is the last hook before allauth looks for an account with a verified address.
        for address in sociallogin.email_addresses:
            address.verified = address.verified or _is_vouched_for(address.email, sociallogin)
        return super().populate_user(request, sociallogin, data)

    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> None:
        user, verified = sociallogin.user, _verified_addresses(sociallogin)
        if sociallogin.state.get("process") == AuthProcess.CONNECT:
            return
        if not sociallogin.is_existing:
            if not verified:
                raise ImmediateHttpResponse(_unverified(request, sociallogin))
            user.proven = True
        elif user.email in verified:
            was_linked = not sociallogin.account._state.adding
            prove(user, request)
            if was_linked:
                sociallogin.account.save()  # Proving the address may have dropped it with the others.

    def is_open_for_signup(self, request: HttpRequest, sociallogin: SocialLogin) -> bool:
        invited = open_invitations().filter(email__in=_verified_addresses(sociallogin))
        return settings.OPEN_SIGNUP or invited.exists()

    def on_authentication_error(
        self, request: HttpRequest, provider: Any, error: str = "", exception: object = None, **more: Any
    ) -> None:
        if error != AuthError.CANCELLED:
            raise ImmediateHttpResponse(_failed(request, exception, status=401))


def _is_vouched_for(email: str, sociallogin: SocialLogin) -> bool:
    """Microsoft Entra ID sends no `email_verified`. Its `xms_edov` is in the ID token, and is opt-in."""
    claims = sociallogin.account.extra_data.get("id_token") or {}
    if str(claims.get("email")).lower() == email.lower() and claims.get("xms_edov") in (True, "true", "1"):
        return True
    reports = (claims, sociallogin.account.extra_data.get("userinfo") or {})
    is_denied = any(name in report for report in reports for name in ("email_verified", "xms_edov"))
    return not is_denied and email.lower().rpartition("@")[2] in settings.OIDC_TRUSTED_DOMAINS


def _verified_addresses(sociallogin: SocialLogin) -> list[str]:
    return [address.email.lower() for address in sociallogin.email_addresses if address.verified]


def _unverified(request: HttpRequest, sociallogin: SocialLogin) -> HttpResponse:
    if sociallogin.email_addresses:
        log.warning(
            "Single sign-on was refused: the provider sent neither `email_verified` nor `xms_edov` as true. "
            "Have it send one, or list your domains in OIDC_TRUSTED_DOMAINS."
        )
    else:
        log.warning("Single sign-on was refused: the provider sent no `email` claim.")
    context = {"has_address": bool(sociallogin.email_addresses)}
    return render(request, "orgs/sign_on_unverified.html", context, status=403)


def start(request: HttpRequest, provider_id: str) -> HttpResponse:
    """Wraps allauth's login view, which gives a 500 if the provider's discovery document is unreachable."""
    try:
        return views.login(request, provider_id)
    except OSError as error:
        return _failed(request, error, status=502)


def _failed(request: HttpRequest, cause: object, *, status: int) -> HttpResponse:
    # Only the type: the message may quote a token.
    kind = type(cause).__name__ if cause else "refused or expired"
    log.warning("Single sign-on failed (%s). Check OIDC_URL, OIDC_CLIENT_ID and OIDC_CLIENT_SECRET.", kind)
    return render(request, "orgs/sign_on_failed.html", status=status)
