"""Puts allauth's password and two-factor pages inside the app's frame."""

from collections.abc import Iterable
from functools import wraps
from typing import Any

from django.http.response import HttpResponseBase
from django.template.response import TemplateResponse
from django.urls import URLPattern, URLResolver

from orgs.auth import View, member_page, memberships

Route = URLPattern | URLResolver

FRAMED = {
    "account_change_password",
    "account_set_password",
    "account_reauthenticate",
    "mfa_index",
    "mfa_reauthenticate",
    "mfa_activate_totp",
    "mfa_deactivate_totp",
    "mfa_view_recovery_codes",
    "mfa_generate_recovery_codes",
    "socialaccount_connections",
}


def with_app_frame(routes: Iterable[Route]) -> list[Route]:
    return [_framed_route(route) for route in routes]


def _framed_route(route: Route) -> Route:
    if isinstance(route, URLResolver):
        return URLResolver(route.pattern, with_app_frame(route.url_patterns))
    if route.name in FRAMED:
        return URLPattern(route.pattern, _framed_view(route.callback), route.default_args, route.name)
    return route


def _framed_view(view: View) -> View:
    @member_page
    def for_member(request: Any, **kwargs: Any) -> HttpResponseBase:
        response = view(request, **kwargs)
        # The sidebar's queries run as the template renders, so render inside the scope.
        return response.render() if isinstance(response, TemplateResponse) else response

    @wraps(view)
    def page(request: Any, **kwargs: Any) -> HttpResponseBase:
        # Someone without an organization, such as the operator, has no sidebar and gets the plain page.
        is_member = request.user.is_authenticated and memberships(request.user, request.session)
        return for_member(request, **kwargs) if is_member else view(request, **kwargs)

    return page
