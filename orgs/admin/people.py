"""An organization's members and invitations."""

import re
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db.models import QuerySet
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from unfold.decorators import action

from orgs import actions, invitations, receipts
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
    form = InviteForm(request.POST or None)
    if form.is_valid():
        role, emails = form.cleaned_data["role"], form.cleaned_data["emails"]
        return receipts.redirect_to_result(request, [_invite_one(request, email, role) for email in emails])

    outcomes = receipts.result_of(request) or []
    delivery = invitations.delivery_of([each["id"] for each in outcomes if "id" in each]) if outcomes else {}
    return site.render(
        request,
        "orgs/invite.html",
        "Invite people",
        form=form,
        outcomes=[each | {"delivery": delivery.get(each.get("id"))} for each in outcomes],
        is_sending=invitations.SENDING in delivery.values(),
    )


def _invite_one(request: MemberRequest, email: str, role: str) -> dict[str, str]:
    try:
        invitation, link = invitations.invite(
            actor=request.member, email=email, role=role, base_url=site_address(request)
        )
    except ValidationError as error:
        return {"email": email, "problem": error.messages[0]}
    return {"email": email, "id": str(invitation.id), "link": link}


class InvitingAdmin(OrgAdmin):
    can_delete = True
    actions_list = ["invite_people"]

    @action(description="Invite people", url_path="invite", icon="person_add")
    def invite_people(self, request: Any) -> HttpResponseBase:
        return redirect("admin:invite")


@admin.register(Member, site=site)
class MemberAdmin(InvitingAdmin):
    can_change = True
    list_display = ["email", "user__name", "role", "created_at"]
    list_filter = ["role"]
    search_fields = ["user__email", "user__name"]
    ordering = ["user__email"]
    fields = ["email", "role"]
    readonly_fields = ["email"]

    def get_queryset(self, request: Any) -> QuerySet[Member]:
        return super().get_queryset(request).filter(is_active=True).select_related("user")

    @admin.display(description="E-mail address", ordering="user__email")
    def email(self, member: Member) -> str:
        waiting = f" (waits for {member.get_waits_for_display()})" if member.waits_for else ""
        return member.user.email + waiting

    def save_model(self, request: Any, obj: Any, form: Any, change: bool) -> None:
        if not obj.is_admin and (warning := _invitations_warning([obj], "were")):
            messages.warning(request, warning)
        super().save_model(request, obj, form, change)

    def change(self, actor: Member, row: Member) -> None:
        actions.set_role(actor=actor, member=row, role=row.role)

    def remove(self, actor: Member, row: Member) -> None:
        actions.remove_member(actor=actor, member=row)

    def warning(self, rows: list[Member]) -> str:
        return (
            "Their access and their API tokens end at once, and they leave their projects. What they wrote "
            f"there stays. {_invitations_warning(rows, 'will be')}"
        )

    def changeform_view(self, request: Any, *args: Any, **kwargs: Any) -> HttpResponseBase:
        return _redirect_if_demoted(request, super().changeform_view(request, *args, **kwargs))

    def delete_view(self, request: Any, *args: Any, **kwargs: Any) -> HttpResponseBase:
        return _redirect_if_demoted(request, super().delete_view(request, *args, **kwargs))

    def changelist_view(self, request: Any, *args: Any, **kwargs: Any) -> HttpResponseBase:
        return _redirect_if_demoted(request, super().changelist_view(request, *args, **kwargs))


def _invitations_warning(members: list[Member], tense: str) -> str:
    emails = ", ".join(str(each) for member in members for each in actions.invitations_of(member))
    return f"Their open invitations {tense} withdrawn: {emails}." if emails else ""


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
