"""An organization's members and invitations."""

import re
from typing import Any

from django import forms
from django.contrib import admin
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db.models import QuerySet
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from unfold.decorators import action

from orgs import actions, invitations
from orgs.admin_base import OrgAdmin
from orgs.admin_site import site
from orgs.auth import MemberRequest
from orgs.links import site_address
from orgs.models import Invitation, Member, Role

MAX_INVITES_AT_ONCE = 50


class InviteForm(forms.Form):
    emails = forms.CharField(
        label="E-mail addresses",
        help_text=f"Up to {MAX_INVITES_AT_ONCE}, with commas or lines between.",
        max_length=20_000,
        widget=forms.Textarea({"rows": 3}),
    )
    role = forms.ChoiceField(
        choices=Role.choices,
        initial=Role.MEMBER,
        help_text="Members ask agents. Authors also build them. Org admins also run these settings.",
    )

    def clean_emails(self) -> list[str]:
        # A mail program copies addresses as: Name <address>
        typed = re.sub(
            r'(?:"[^"\n]{0,200}"|[^,;\n<>@]{0,200})\s?<([^<>]{1,300})>', r" \1 ", self.cleaned_data["emails"]
        )
        emails = list(dict.fromkeys(re.findall(r"[^\s,;]+", typed.lower())))
        if not emails:
            raise ValidationError("There is no e-mail address in that.")
        if len(emails) > MAX_INVITES_AT_ONCE:
            raise ValidationError(f"That is {len(emails)} addresses. Invite {MAX_INVITES_AT_ONCE} at a time.")
        for email in emails:
            try:
                validate_email(email if len(email) <= 254 else "")
            except ValidationError:
                raise ValidationError(f"Not an e-mail address: {email[:100]}") from None
        return emails


@site.page("invite/")
def invite(request: MemberRequest) -> HttpResponse:
    form, outcomes = InviteForm(request.POST or None), []
    if form.is_valid():
        base_url = site_address(request)
        for email in form.cleaned_data["emails"]:
            try:
                role = form.cleaned_data["role"]
                link = invitations.invite(actor=request.member, email=email, role=role, base_url=base_url)
                outcomes.append({"email": email, "link": link})
            except ValidationError as error:
                outcomes.append({"email": email, "problem": error.messages[0]})
        form = InviteForm()
    return site.render(request, "orgs/invite.html", "Invite people", form=form, outcomes=outcomes)


class InvitingAdmin(OrgAdmin):
    can_delete = True
    actions_list = ["invite_people"]

    @action(description="Invite people", url_path="invite", icon="person_add")
    def invite_people(self, request: Any) -> HttpResponseBase:
        return redirect("admin:invite")


@admin.register(Member, site=site)
class MemberAdmin(InvitingAdmin):
    can_change = True
    list_display = ["email", "role", "created_at"]
    list_filter = ["role"]
    search_fields = ["user__email"]
    ordering = ["user__email"]
    fields = ["email", "role"]
    readonly_fields = ["email"]

    def get_queryset(self, request: Any) -> QuerySet[Member]:
        return super().get_queryset(request).filter(is_active=True).select_related("user")

    @admin.display(description="E-mail address", ordering="user__email")
    def email(self, member: Member) -> str:
        return member.user.email

    def change(self, actor: Member, row: Member) -> None:
        actions.set_role(actor=actor, member=row, role=row.role)

    def remove(self, actor: Member, row: Member) -> None:
        actions.remove_member(actor=actor, member=row)

    def warning(self, rows: list[Member]) -> str:
        return "Their access and their API tokens end at once. What they wrote in projects stays."

    def changeform_view(self, request: Any, *args: Any, **kwargs: Any) -> HttpResponseBase:
        return _redirect_if_demoted(request, super().changeform_view(request, *args, **kwargs))

    def delete_view(self, request: Any, *args: Any, **kwargs: Any) -> HttpResponseBase:
        return _redirect_if_demoted(request, super().delete_view(request, *args, **kwargs))

    def changelist_view(self, request: Any, *args: Any, **kwargs: Any) -> HttpResponseBase:
        return _redirect_if_demoted(request, super().changelist_view(request, *args, **kwargs))


def _redirect_if_demoted(request: Any, response: HttpResponseBase) -> HttpResponseBase:
    """An admin who has just demoted or removed themselves would get a 403 on the next page."""
    if request.method != "POST" or request.user.is_superuser:
        return response
    still_admin = Member.objects.filter(id=request.member.id, role=Role.ADMIN, is_active=True).exists()
    return response if still_admin else redirect("/")


@admin.register(Invitation, site=site)
class InvitationAdmin(InvitingAdmin):
    list_display = fields = ["email", "role", "invited_by", "expires_at"]
    search_fields = ["email"]
    ordering = ["-created_at"]

    def remove(self, actor: Member, row: Invitation) -> None:
        invitations.withdraw(actor=actor, invitation=row)
