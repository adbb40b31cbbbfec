from typing import Any
from uuid import UUID

from django import forms
from django.contrib import admin, messages
from django.http import Http404, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django_htmx.http import HttpResponseClientRedirect

from agents.integrations import actions
from agents.models import Integration
from core.deferred import DeferredResponse
from core.edit_form import EditForm
from core.forms import errors_on_form, note_response
from orgs import keys
from orgs.admin_base import OrgAdmin
from orgs.admin_site import site
from orgs.auth import MemberRequest, saves_in_turn
from orgs.models import Member


@admin.register(Integration, site=site)
class IntegrationAdmin(OrgAdmin):
    can_add = can_delete = True
    list_display = ["name", "url", "tool_count", "problem"]

    @admin.display(description="Tools")
    def tool_count(self, integration: Integration) -> str:
        return f"{len(integration.tools)}, of which {len(integration.read_only)} read-only"

    def add_view(self, request: Any, *args: Any, **kwargs: Any) -> HttpResponseBase:
        return redirect("admin:add_integration")

    def change_view(self, request: Any, object_id: str, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if found := self.get_object(request, object_id):
            return redirect("admin:integration", found.id)
        raise Http404

    def remove(self, actor: Member, row: Integration) -> None:
        actions.remove_integration(actor=actor, integration=row)


class IntegrationForm(forms.Form):
    name = forms.CharField(max_length=30, help_text="Short, such as crm. Agents see its tools as crm__tool.")
    url = forms.CharField(label="Address", max_length=500, help_text="An MCP server, over streamable HTTP.")
    token = forms.CharField(
        label="Token (optional)",
        help_text="Sent as a bearer token. It is stored encrypted and never shown again.",
        required=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )


@site.page("integrations/new/")
def add_integration(request: MemberRequest) -> HttpResponse:
    if request.method != "POST":
        return site.render(
            request, "agents/add_integration.html", "Add an integration", form=IntegrationForm()
        )
    form = IntegrationForm(request.POST)

    async def answer() -> HttpResponse:
        if form.is_valid():
            with errors_on_form(form):
                added = await actions.add_integration(actor=request.member, **form.cleaned_data)
                return HttpResponseClientRedirect(reverse("admin:integration", args=[added.id]))
        problems = " ".join(str(message) for errors in form.errors.values() for message in errors)
        return note_response("error", problems)

    return DeferredResponse(answer)


class ReadOnlyForm(EditForm):
    read_only = forms.MultipleChoiceField(required=False)

    def __init__(self, data: Any, integration: Integration) -> None:
        super().__init__(data, initial={"read_only": integration.read_only})
        names = [(tool["name"], tool["name"]) for tool in integration.tools]
        self.fields["read_only"].choices = names  # type: ignore[attr-defined]


@site.page("integrations/<uuid:id>/")
@saves_in_turn
def integration(request: MemberRequest, id: UUID) -> HttpResponse:
    found = get_object_or_404(Integration, id=id)
    if request.method == "POST":
        return _change(request, found)
    context = {"integration": found, "has_token": keys.is_stored(found.key_name)}
    return site.render(
        request, "agents/integration.html", found.name, form=ReadOnlyForm(None, found), **context
    )


def _change(request: MemberRequest, found: Integration) -> HttpResponse:
    actor, token = request.member, request.POST.get("token", "")
    if request.POST.get("do") == "mark":
        form = ReadOnlyForm(request.POST, found)
        form.full_clean()  # The action names a tool that has gone.
        actions.mark_read_only(actor=actor, integration=found, tools=form["read_only"].data)
        messages.success(request, "Saved.")
        return redirect(request.path)
    if request.POST.get("do") == "remove_token":
        actions.set_token(actor=actor, integration=found, token="")
    elif token:
        actions.set_token(actor=actor, integration=found, token=token)

    async def refresh_and_redirect() -> HttpResponse:
        await actions.refresh_tools(actor=actor, integration_id=found.id)
        return redirect(request.path)

    return DeferredResponse(refresh_and_redirect)
