"""The operator's list of accounts."""

from typing import Any

from allauth.mfa.models import Authenticator
from django.contrib import admin, messages
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from orgs import receipts
from orgs.admin_base import BaseAdmin
from orgs.admin_site import site
from orgs.audit import record_on_account
from orgs.invitations import UNSENT
from orgs.links import password_link
from orgs.models import User
from orgs.proof import is_proven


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
        if obj.is_superuser and not is_proven(User.objects.get(id=obj.id)):
            raise ValidationError(f"{obj} has not proven their address. Give them a password link first.")
        obj.save(update_fields=form.changed_data)
        if changed := form.changed_data:
            before, after = ({name: each[name] for name in changed} for each in (form.initial, vars(obj)))
            record_on_account(request.user, "account.changed", obj, before=before, after=after)

    @admin.action(description="Make a link to set the password", permissions=["change"])
    def make_password_link(self, request: Any, users: QuerySet[User]) -> HttpResponse:
        for user in users:
            record_on_account(request.user, "account.password_link_made", user)
        links = [
            {"email": user.email, "link": password_link(user, request), "delivery": UNSENT} for user in users
        ]
        return receipts.redirect_to_result(request, links, reverse("admin:password_links"))

    @admin.action(description="Remove two-factor authentication", permissions=["change"])
    def remove_second_factor(self, request: Any, users: QuerySet[User]) -> None:
        for user in users:
            if Authenticator.objects.filter(user=user).delete()[0]:
                record_on_account(request.user, "account.second_factor_removed", user)
        messages.success(request, "They can now sign in with their password alone.")


@site.page("password-links/", needs_org=False)
def password_links(request: Any) -> HttpResponse:
    if not (links := receipts.result_of(request)):
        return redirect("admin:index")
    return site.render(request, "orgs/invite.html", "Password links", outcomes=links)
