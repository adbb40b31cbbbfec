"""Finds the member behind a request: by token, or by the signed-in person's current organization."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.decorators import login_required
from django.contrib.sessions.backends.base import SessionBase
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django_scopes import scope, scopes_disabled
from rest_framework.authentication import BaseAuthentication, SessionAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from orgs.actions import digest
from orgs.models import Member, User

CURRENT_ORG = "org"

View = Callable[..., HttpResponseBase]


class MemberRequest(HttpRequest):
    member: Member
    memberships: list[Member]


def memberships(user: User, session: SessionBase, page_org: str | None = None) -> list[Member]:
    """Active memberships, the current one first. `page_org` wins: another tab may switch the session's."""
    with scopes_disabled():
        members = list(Member.objects.filter(user=user, is_active=True).select_related("org"))
    for member in members:
        member.user, member.via = user, "pages"
    current = page_org or session.get(CURRENT_ORG)
    return sorted(members, key=lambda member: (str(member.org_id) != current, member.created_at))


def member_page(view: View) -> View:
    """Runs a page for the signed-in member, inside their organization's scope."""

    @login_required
    @wraps(view)
    def scoped(request: Any, *args: Any, **kwargs: Any) -> HttpResponseBase:
        request.memberships = memberships(request.user, request.session, request.headers.get("X-Org"))
        if not request.memberships:
            return render(request, "orgs/no_organization.html", status=403)
        request.member = request.memberships[0]
        with scope(org=request.member.org_id):
            return view(request, *args, **kwargs)

    return scoped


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
        members = memberships(signed_in[0], request.session, request.headers.get("X-Org"))
        return (members[0].user, members[0]) if members else None
