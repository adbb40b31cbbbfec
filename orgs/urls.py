from allauth import urls as allauth_urls
from django.conf import settings
from django.urls import include, path
from django.views.generic import RedirectView

from orgs import views
from orgs.account_pages import with_app_frame

urlpatterns = [
    path("join/<slug:secret>/", views.join, name="join"),
    path("account/switch/", views.switch, name="switch"),
    path("account/keep-or-leave/", views.keep_or_leave, name="keep_or_leave"),
    path("account/tokens/", views.tokens, name="tokens"),
    path("account/tokens/<uuid:id>/revoke/", views.revoke_token, name="revoke_token"),
    # Invitations and single sign-on identify people by e-mail address, so users may not change theirs.
    path("accounts/email/", RedirectView.as_view(pattern_name="account")),
    path("accounts/", include(with_app_frame(allauth_urls.urlpatterns))),
]
if settings.OIDC_URL:
    from orgs import single_sign_on

    urlpatterns.insert(0, path("accounts/oidc/<slug:provider_id>/login/", single_sign_on.start))
