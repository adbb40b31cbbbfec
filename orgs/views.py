"""Joining an organization, switching between them, and one's own tokens."""

from typing import Any
from uuid import UUID

from allauth.account.utils import perform_login
from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.password_validation import validate_password
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST
from django_scopes import scope

from core.forms import errors_on_form
from orgs import actions, invitations, receipts
from orgs.auth import CURRENT_ORG, MemberRequest, all_memberships, member_page
from orgs.invitations import NextStep
from orgs.models import Member, User


class PasswordForm(forms.Form):
    password = forms.CharField(
        label="Choose a password",
        help_text="At least 10 characters.",
        strip=False,
        max_length=1000,
        validators=[validate_password],
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )


class TokenForm(forms.Form):
    name = forms.CharField(label="What is it for?", max_length=100)


@never_cache
def join(request: HttpRequest, secret: str) -> HttpResponse:
    invitation = invitations.open_invitations().filter(digest=actions.digest(secret)).first()
    if invitation is None:
        return render(request, "orgs/join.html", status=404)
    step, form = invitations.next_step(invitation, request.user), PasswordForm(request.POST or None)
    if request.method == "POST" and step == NextStep.JOIN:
        member, response = invitations.accept(invitation, request), redirect("/")
    elif step == NextStep.CHOOSE_PASSWORD and form.is_valid():
        member = invitations.accept(invitation, request, password=form.cleaned_data["password"])
        response = perform_login(request, member.user, redirect_url="/")
    else:
        has_account = User.objects.filter(email=invitation.email).exists()
        context = {"invitation": invitation, "step": step, "form": form, "has_account": has_account}
        return render(request, "orgs/join.html", context)

    request.session[CURRENT_ORG] = str(member.org_id)
    return response


@require_POST
@login_required
def keep_or_leave(request: Any) -> HttpResponse:
    for member in all_memberships(request.user):
        if member.waits_for == Member.WaitsFor.CONSENT and str(member.org_id) == request.POST.get("org"):
            with scope(org=member.org_id):
                actions.keep_or_leave(actor=member, keep="keep" in request.POST)
    return redirect("/")


@require_POST
@member_page
def switch(request: MemberRequest) -> HttpResponse:
    if request.POST.get("org") in [str(member.org_id) for member in request.memberships]:
        request.session[CURRENT_ORG] = request.POST["org"]
    return redirect("/")


@member_page
def tokens(request: MemberRequest) -> HttpResponse:
    form, secret = TokenForm(request.POST or None), receipts.result_of(request)
    if form.is_valid():
        with errors_on_form(form):
            secret = actions.create_token(actor=request.member, name=form.cleaned_data["name"])
            return receipts.redirect_to_result(request, secret)
    context = {"form": form, "secret": secret, "tokens": request.member.tokens.order_by("-created_at")}
    return render(request, "orgs/tokens.html", context)


@require_POST
@member_page
def revoke_token(request: MemberRequest, id: UUID) -> HttpResponse:
    token = get_object_or_404(request.member.tokens, id=id)
    actions.revoke_token(actor=request.member, token=token)
    messages.success(request, f"“{token.name}” no longer works.")
    return redirect("tokens")
