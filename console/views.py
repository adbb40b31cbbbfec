"""The account page, and self-service creation of an organization."""

import secrets

from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.text import slugify
from django_scopes import scope

from billing.allowance import usage
from billing.models import Plan, Subscription
from billing.tokens import Budget
from console.actions import create_organization
from core.forms import errors_on_form
from orgs.actions import add_member
from orgs.auth import CURRENT_ORG, MemberRequest, member_page, memberships
from orgs.models import Member, Role, User
from orgs.names import set_name

MAX_ORGANIZATIONS = 10


class NameForm(forms.Form):
    name = forms.CharField(
        label="Your name",
        help_text="Colleagues see it in place of your address, in all your organizations.",
        max_length=80,
        required=False,
    )


@member_page
def account(request: MemberRequest) -> HttpResponse:
    form = NameForm(request.POST or None, initial={"name": request.member.user.name})
    if form.is_valid():
        with errors_on_form(form):
            set_name(user=request.member.user, **form.cleaned_data)
            messages.success(request, "Saved.")
            return redirect(request.path)
    tokens = Budget.of(Subscription.current(), request.member.id).use()
    return render(
        request, "console/account.html", {"form": form, "usage": usage(request.member.id), "tokens": tokens}
    )


class NewOrganizationForm(forms.Form):
    name = forms.CharField(label="Your organization's name", max_length=100)


@login_required
def new_organization(request: HttpRequest) -> HttpResponse:
    user = request.user
    assert isinstance(user, User)
    if not settings.OPEN_SIGNUP or len(memberships(user, request.session)) >= MAX_ORGANIZATIONS:
        raise PermissionDenied("Ask the operator to make the organization.")
    form = NewOrganizationForm(request.POST or None)
    if not form.is_valid():
        return render(request, "console/new_organization.html", {"form": form})
    name = form.cleaned_data["name"]
    with transaction.atomic():
        slug = f"{slugify(name)[:40] or 'org'}-{secrets.token_hex(3)}"
        org = create_organization(slug=slug, name=name, plan=Plan.objects.get(slug="free"))
        with scope(org=org.id):
            add_member(actor=Member.operator(org, user), email=user.email, role=Role.ADMIN)
    request.session[CURRENT_ORG] = str(org.id)
    return redirect("admin:index")
