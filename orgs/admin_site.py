"""The admin site. An org admin is always inside one organization; the operator sees all, or enters one."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from allauth.account.views import logout as allauth_logout
from csp.decorators import csp_update
from django.contrib import messages
from django.core.exceptions import PermissionDenied, ValidationError
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import path
from django.views.generic import RedirectView
from django_scopes import scope
from unfold.sites import UnfoldAdminSite

from core.forms import refusal
from orgs.auth import View, ask_to_sign_in, memberships
from orgs.models import Member, Organization

ENTERED_ORG = "operator_in"

# Unfold runs on Alpine, which evaluates its expressions, and sets its colours in a style element.
_unfold_csp = csp_update({"script-src": ["'unsafe-eval'"], "style-src": ["'unsafe-inline'"]})


def _acting_member(request: Any) -> Member | None:
    if request.user.is_superuser:
        org = Organization.objects.filter(id=request.session.get(ENTERED_ORG)).first()
        return Member.operator(org, request.user) if org else None
    members = memberships(request.user, request.session)
    if not (members and members[0].is_admin):
        raise PermissionDenied("Org settings are for the org admins of your current organization.")
    members[0].via = "admin"
    return members[0]


def _require_same_org(request: Any) -> None:
    """Rejects a form rendered for another organization: a second tab can switch the session's."""
    shown_for = request.POST.get("shown_for")
    if shown_for and request.member and shown_for != str(request.member.org_id):
        raise ValidationError(
            f"Nothing was saved: that page was for another organization, and you are now in "
            f"{request.member.org}."
        )


class Site(UnfoldAdminSite):
    def __init__(self) -> None:
        super().__init__()
        self._pages: list[Any] = []

    def has_permission(self, request: HttpRequest) -> bool:
        return hasattr(request, "member")

    def admin_view(self, view: View, cacheable: bool = False) -> View:
        inner = super().admin_view(view, cacheable)

        @_unfold_csp
        @wraps(inner)
        def scoped(request: Any, *args: Any, **kwargs: Any) -> HttpResponseBase:
            if not request.user.is_authenticated:
                return ask_to_sign_in(request)
            request.member = _acting_member(request)
            with scope(org=request.member and request.member.org_id):
                try:
                    _require_same_org(request)
                    response = inner(request, *args, **kwargs)
                except ValidationError as error:
                    if request.method != "POST":
                        raise
                    messages.error(request, " ".join(error.messages))
                    return refusal(redirect(request.get_full_path()))
                # Querysets are evaluated when the template renders, so render inside the scope.
                return response.render() if isinstance(response, TemplateResponse) else response

        return scoped

    def page(self, route: str, *, needs_org: bool = True) -> Callable[[View], View]:
        """Registers a custom admin page. Its URL name is the view function's name."""

        def register(view: View) -> View:
            @wraps(view)
            def require_org(request: Any, **kwargs: Any) -> HttpResponseBase:
                return (
                    _redirect_to_org_list(request)
                    if needs_org and not request.member
                    else view(request, **kwargs)
                )

            self._pages.append(path(route, self.admin_view(require_org), name=view.__name__))
            return view

        return register

    def render(self, request: HttpRequest, template: str, title: str, **context: Any) -> TemplateResponse:
        return TemplateResponse(request, template, {**self.each_context(request), "title": title, **context})

    def get_urls(self) -> list[Any]:
        # allauth handles sign-in, with throttling and MFA. "View on site" would look up any row unchecked.
        unwanted = ("index", "login", "password_change", "password_change_done", "view_on_site")
        stock = [url for url in super().get_urls() if getattr(url, "name", None) not in unwanted]
        sign_in = RedirectView.as_view(url="/accounts/login/?next=/admin/")
        return [*self._pages, path("login/", sign_in, name="login"), *stock]

    def app_index(self, request: HttpRequest, app_label: str, extra_context: Any = None) -> HttpResponseBase:
        return redirect("admin:index")

    def logout(self, request: HttpRequest, extra_context: Any = None) -> HttpResponseBase:
        return allauth_logout(request)


def _redirect_to_org_list(request: HttpRequest) -> HttpResponseBase:
    messages.info(request, "That page belongs to one organization. Choose Manage beside it first.")
    return redirect("admin:orgs_organization_changelist")


site = Site()
