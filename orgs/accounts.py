"""django-allauth adapters."""

from functools import partial
from typing import Any
from urllib.parse import urlsplit

from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.forms import ResetPasswordKeyForm
from allauth.account.models import EmailAddress
from allauth.core import context as allauth_context
from allauth.mfa.adapter import DefaultMFAAdapter
from django.conf import settings
from django.contrib.sites.shortcuts import get_current_site
from django.db import transaction
from django.http import HttpRequest

from orgs import keys, mail
from orgs.links import password_link
from orgs.models import User
from orgs.proof import prove, record_proof

SIGNED_UP_AS = "signed_up_as"


class AccountAdapter(DefaultAccountAdapter):
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return settings.OPEN_SIGNUP

    def send_mail(self, template_prefix: str, email: str, context: dict[str, Any]) -> None:
        # Later, so that neither the time taken nor a failure tells who has an account.
        context = {"email": email, "current_site": get_current_site(self.request), **context}
        message = self.render_mail(template_prefix, email, context)
        mail.send_later(None, partial(mail.send, message))

    def save_user(self, request: HttpRequest, user: User, form: Any, commit: bool = True) -> User:
        request.session[SIGNED_UP_AS] = str(user.id)
        return super().save_user(request, user, form, commit)

    def confirm_email(self, request: HttpRequest, email_address: EmailAddress) -> bool:
        """Anyone can sign up with an address, so a password survives only in the browser that chose it."""
        user = email_address.user
        if request.session.get(SIGNED_UP_AS) == str(user.id) and not user.last_login:
            record_proof(user)
        else:
            prove(user, request)
        return super().confirm_email(request, email_address)

    def get_email_verification_redirect_url(self, email_address: EmailAddress) -> str:
        if not email_address.user.has_usable_password():
            return urlsplit(password_link(email_address.user)).path
        return super().get_email_verification_redirect_url(email_address)

    def add_message(
        self, request: HttpRequest, level: int, template: str = "", *args: Any, **kw: Any
    ) -> None:
        # The page that follows already shows that signing in or out worked.
        if not template.endswith(("logged_in.txt", "logged_out.txt")):
            super().add_message(request, level, template, *args, **kw)


class SetPasswordByLinkForm(ResetPasswordKeyForm):
    """The link was mailed, or made by the operator."""

    @transaction.atomic
    def save(self) -> None:
        prove(self.user, allauth_context.request)
        super().save()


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
