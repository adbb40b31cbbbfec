"""People, invitations and the audit log."""

import json
import re
from typing import Any

from allauth.mfa.models import Authenticator
from django import forms
from django.conf import settings
from django.contrib import admin, messages
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db.models import QuerySet
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.utils.html import format_html_join
from unfold.decorators import action

from orgs import actions, invitations
from orgs.accounts import password_link
from orgs.admin_base import BaseAdmin, OrgAdmin
from orgs.admin_site import site
from orgs.audit import record_on_account
from orgs.auth import MemberRequest
from orgs.models import AuditEvent, Invitation, Member, Role, User
from orgs.spreadsheet import csv_download
from orgs.text import shorten

MOST_INVITED_AT_ONCE = 50


class InviteForm(forms.Form):
    emails = forms.CharField(
        label="E-mail addresses",
        help_text=f"Up to {MOST_INVITED_AT_ONCE}, with commas or lines between.",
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
        if len(emails) > MOST_INVITED_AT_ONCE:
            raise ValidationError(
                f"That is {len(emails)} addresses. Invite {MOST_INVITED_AT_ONCE} at a time."
            )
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
        base_url = settings.SITE_URL or request.build_absolute_uri("/").rstrip("/")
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
        return _unless_stepped_down(request, super().changeform_view(request, *args, **kwargs))

    def delete_view(self, request: Any, *args: Any, **kwargs: Any) -> HttpResponseBase:
        return _unless_stepped_down(request, super().delete_view(request, *args, **kwargs))

    def changelist_view(self, request: Any, *args: Any, **kwargs: Any) -> HttpResponseBase:
        return _unless_stepped_down(request, super().changelist_view(request, *args, **kwargs))


def _unless_stepped_down(request: Any, response: HttpResponseBase) -> HttpResponseBase:
    """An admin who has just given up the role would be refused the list that comes next."""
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


@admin.register(AuditEvent, site=site)
class AuditAdmin(OrgAdmin):
    list_display = ["when", "actor", "action", "target", "difference", "via"]
    list_filter = ["action", "actor", "via", "created_at"]
    search_fields = ["actor", "target", "action"]
    fields = ["when", "actor", "via", "action", "target", "before", "after"]
    list_before_template = "orgs/audit_tools.html"

    def get_list_filter(self, request: Any) -> list[str]:
        # For all organizations, listing a column's values would read the whole log.
        return self.list_filter if request.member else ["created_at"]

    @admin.display(description="When (UTC)", ordering="created_at")
    def when(self, event: AuditEvent) -> str:
        return f"{event.created_at:%Y-%m-%d %H:%M:%S}"

    @admin.display(description="Before → after")
    def difference(self, event: AuditEvent) -> str:
        names = list({**event.before, **event.after})[:4]
        rows = [(name, _brief(event.before.get(name)), _brief(event.after.get(name))) for name in names]
        return format_html_join("", "<div>{}: {} → {}</div>", rows)

    def changelist_view(self, request: Any, extra_context: Any = None) -> HttpResponseBase:
        response = super().changelist_view(request, extra_context)
        if "export" not in request.POST or not hasattr(response, "context_data"):
            return response
        rows = (
            (self.when(e), e.org.slug, e.actor, e.via, e.action, e.target, _json(e.before), _json(e.after))
            for e in response.context_data["cl"].queryset.iterator()
        )
        header = ("when_utc", "organization", "who", "through", "action", "what", "before", "after")
        return csv_download("audit-log", header, rows)


def _json(values: dict[str, Any]) -> str:
    return json.dumps(values, ensure_ascii=False)


def _brief(value: Any) -> str:
    text = ", ".join(map(str, value[:20])) if isinstance(value, list) else str(value)
    return "none" if value in (None, "", []) else shorten(text, 60)


@admin.register(User, site=site)
class UserAdmin(BaseAdmin):
    operator_only = can_change = True
    list_display = ["email", "is_active", "is_superuser", "last_login"]
    search_fields = ordering = readonly_fields = ["email"]
    fields = ["email", "is_active", "is_superuser"]
    actions = ["make_password_link", "remove_second_factor"]

    def get_readonly_fields(self, request: Any, obj: User | None = None) -> list[str]:
        # An operator cannot lock themselves out, so there is always one left.
        return self.fields if obj == request.user else self.readonly_fields

    def save_model(self, request: Any, obj: User, form: Any, change: bool) -> None:
        obj.save()
        if changed := form.changed_data:
            before, after = ({name: each[name] for name in changed} for each in (form.initial, vars(obj)))
            record_on_account(request.user, "account.changed", obj, before=before, after=after)

    @admin.action(description="Make a link to set the password", permissions=["change"])
    def make_password_link(self, request: Any, users: QuerySet[User]) -> HttpResponse:
        for user in users:
            record_on_account(request.user, "account.password_link_made", user)
        outcomes = [{"email": user.email, "link": password_link(user)} for user in users]
        return site.render(request, "orgs/invite.html", "Password links", outcomes=outcomes)

    @admin.action(description="Remove two-factor authentication", permissions=["change"])
    def remove_second_factor(self, request: Any, users: QuerySet[User]) -> None:
        for user in users:
            if Authenticator.objects.filter(user=user).delete()[0]:
                record_on_account(request.user, "account.second_factor_removed", user)
        messages.success(request, "They can now sign in with their password alone.")
