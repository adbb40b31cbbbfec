"""Finds the member behind a request: by token, or by the signed-in person's current organization."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.views import redirect_to_login
from django.contrib.sessions.backends.base import SessionBase
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django_scopes import scope, scopes_disabled
from rest_framework.authentication import BaseAuthentication, SessionAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from core.forms import refusal
from orgs.access import Access
from orgs.actions import digest, lock_organization
from orgs.models import Member, User

CURRENT_ORG = "org"

View = Callable[..., HttpResponseBase]


class MemberRequest(HttpRequest):
    member: Member
    memberships: list[Member]


def all_memberships(user: User) -> list[Member]:
    """Also those that wait for proof or consent, and so cannot be used."""
    with scopes_disabled():
        members = list(Member.objects.filter(user=user, is_active=True).select_related("org"))
    for member in members:
        member.user, member.via = user, "pages"
    return members


def memberships(user: User, session: SessionBase, page_org: str | None = None) -> list[Member]:
    return _usable(all_memberships(user), page_org or session.get(CURRENT_ORG))


def _usable(members: list[Member], current: str | None) -> list[Member]:
    """The current one comes first."""
    usable = (member for member in members if not member.waits_for)
    return sorted(usable, key=lambda member: (str(member.org_id) != current, member.created_at))


def _page_org(request: Any) -> str | None:
    return request.headers.get("X-Org") or request.GET.get("shown_for")


def _require_page_org(members: list[Member], page_org: str | None) -> None:
    if page_org and str(members[0].org_id) != page_org:
        raise PermissionDenied("That page is for an organization that you are no longer in.")


def member_page(view: View) -> View:
    """Runs a page for the signed-in member, inside their organization's scope.

    A request from a page is for the organization that the page names: another tab may switch the session's.
    """

    @wraps(view)
    def scoped(request: Any, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if not request.user.is_authenticated:
            return ask_to_sign_in(request)
        members, form_org = all_memberships(request.user), request.POST.get("shown_for")
        page_org = form_org or _page_org(request)
        request.memberships = _usable(members, page_org or request.session.get(CURRENT_ORG))
        request.undecided = [each for each in members if each.waits_for == Member.WaitsFor.CONSENT]
        if not request.memberships:
            context = {"needs_proof": len(members) > len(request.undecided)}
            status = 200 if request.undecided and request.method == "GET" else 403
            return render(request, "orgs/no_organization.html", context, status=status)
        _require_page_org(request.memberships, page_org)
        if form_org and form_org != request.session.get(CURRENT_ORG):
            request.session[CURRENT_ORG] = form_org  # For the page that the form leads to.

        request.member = request.memberships[0]
        with scope(org=request.member.org_id):
            return view(request, *args, **kwargs)

    return never_cache(scoped)  # Or Back would show what has been deleted since.


def ask_to_sign_in(request: HttpRequest) -> HttpResponseBase:
    # htmx would follow a redirect, and put the sign-in page in the place of the form.
    is_htmx = "HX-Request" in request.headers
    return HttpResponse(status=401) if is_htmx else refusal(redirect_to_login(request.get_full_path()))


def saves_in_turn(view: View) -> View:
    """For the view of an EditForm: nobody else saves between its reading and its writing."""

    @wraps(view)
    def locked(request: MemberRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if request.method != "POST":
            return view(request, *args, **kwargs)
        with transaction.atomic():
            lock_organization(request.member)
            return view(request, *args, **kwargs)

    return locked


def access_of(request: Any, member: Member, require: Callable[[], object] = lambda: None) -> Access:
    """For a stream: it holds while the token or the session is valid, and `require` raises nothing."""

    def require_all() -> None:
        _require_signed_in(request, member)
        require()

    return Access(member.org_id, require_all)


def _require_signed_in(request: Any, member: Member) -> None:
    """Checks again, from the database, the token or the session that the request was let in with."""
    authorization = request.META.get("HTTP_AUTHORIZATION", "")
    if authorization.lower().startswith("bearer"):
        is_valid = member_for_token(authorization) is not None
    else:
        is_valid = (
            request.session.exists(request.session.session_key)
            and member.if_active().filter(user__password=member.user.password).exists()
        )
    if not is_valid:
        raise PermissionDenied


def member_for_token(authorization: str) -> Member | None:
    kind, _, secret = authorization.partition(" ")
    if kind.lower() != "bearer":
        return None
    try:
        with scopes_disabled():
            member = Member.objects.select_related("user").get(tokens__digest=digest(secret.strip()))
    except Member.DoesNotExist:
        return None
    return member if member.is_active and member.user.is_active else None


class TokenAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, Member] | None:
        authorization = request.META.get("HTTP_AUTHORIZATION", "")
        if not authorization.lower().startswith("bearer"):
            return None
        if not (member := member_for_token(authorization)):
            raise AuthenticationFailed("This token is wrong or has been revoked.")
        member.via = "api"
        return member.user, member

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class PageAuthentication(SessionAuthentication):
    """Lets Citewell's own pages call the API."""

    def authenticate(self, request: Request) -> tuple[User, Member] | None:
        signed_in = super().authenticate(request)
        if not signed_in:
            return None
        page_org = _page_org(request)
        if not (members := memberships(signed_in[0], request.session, page_org)):
            return None
        _require_page_org(members, page_org)
        return members[0].user, members[0]
