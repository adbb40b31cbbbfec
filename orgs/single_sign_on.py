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

from orgs.invitations import open_invitations

log = logging.getLogger(__name__)


class Adapter(DefaultSocialAccountAdapter):
    def is_open_for_signup(self, request: HttpRequest, sociallogin: SocialLogin) -> bool:
        """Only for an address that the identity provider vouches for, and that has been invited."""
        verified = [address.email.lower() for address in sociallogin.email_addresses if address.verified]
        return bool(verified) and (
            settings.OPEN_SIGNUP or open_invitations().filter(email__in=verified).exists()
        )

    def on_authentication_error(
        self, request: HttpRequest, provider: Any, error: str = "", exception: object = None, **more: Any
    ) -> None:
        if error != AuthError.CANCELLED:
            raise ImmediateHttpResponse(_failed(request, exception, status=401))


def start(request: HttpRequest, provider_id: str) -> HttpResponse:
    """allauth's own view, which lets a failure to fetch the provider's description become a 500."""
    try:
        return views.login(request, provider_id)
    except OSError as error:
        return _failed(request, error, status=502)


def _failed(request: HttpRequest, cause: object, *, status: int) -> HttpResponse:
    # Only the type: the message may quote a token.
    log.warning("Single sign-on failed (%s).", type(cause).__name__ if cause else "refused or expired")
    return render(request, "orgs/sign_on_failed.html", status=status)
