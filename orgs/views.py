"""Joining an organization, switching between them, and one's own tokens."""

from uuid import UUID

from allauth.account.utils import perform_login
from django import forms
from django.contrib import messages
from django.contrib.auth.password_validation import validate_password
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from core.forms import errors_on_form
from orgs import actions, invitations
from orgs.auth import CURRENT_ORG, MemberRequest, member_page
from orgs.models import User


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
    account = User.objects.filter(email=invitation.email).first()
    is_them = account is not None and account == request.user
    form = PasswordForm(request.POST or None)
    if request.method == "POST" and (is_them or (account is None and form.is_valid())):
        password = "" if is_them else form.cleaned_data["password"]
        member = invitations.accept(invitation, signed_in=account, password=password)
        response = redirect("/") if is_them else perform_login(request, member.user, redirect_url="/")
        request.session[CURRENT_ORG] = str(member.org_id)
        return response
    context = {"invitation": invitation, "has_account": account is not None, "is_them": is_them, "form": form}
    return render(request, "orgs/join.html", context)


@require_POST
@member_page
def switch(request: MemberRequest) -> HttpResponse:
    if request.POST.get("org") in [str(member.org_id) for member in request.memberships]:
        request.session[CURRENT_ORG] = request.POST["org"]
    return redirect("/")


@never_cache
@member_page
def tokens(request: MemberRequest) -> HttpResponse:
    form, secret = TokenForm(request.POST or None), None
    if form.is_valid():
        with errors_on_form(form):
            secret = actions.create_token(actor=request.member, name=form.cleaned_data["name"])
            form = TokenForm()
    context = {"form": form, "secret": secret, "tokens": request.member.tokens.order_by("-created_at")}
    return render(request, "orgs/tokens.html", context)


@require_POST
@member_page
def revoke_token(request: MemberRequest, id: UUID) -> HttpResponse:
    token = get_object_or_404(request.member.tokens, id=id)
    actions.revoke_token(actor=request.member, token=token)
    messages.success(request, f"“{token.name}” no longer works.")
    return redirect("tokens")
