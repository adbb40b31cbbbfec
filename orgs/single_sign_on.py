from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialLogin
from django.conf import settings
from django.http import HttpRequest

from orgs.invitations import open_invitations


class Adapter(DefaultSocialAccountAdapter):
    def is_open_for_signup(self, request: HttpRequest, sociallogin: SocialLogin) -> bool:
        """Only for an address that the identity provider vouches for, and that has been invited."""
        verified = [address.email.lower() for address in sociallogin.email_addresses if address.verified]
        return bool(verified) and (
            settings.OPEN_SIGNUP or open_invitations().filter(email__in=verified).exists()
        )
