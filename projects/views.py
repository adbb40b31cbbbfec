"""The list of projects, and a project's settings."""

from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from agents.models import Agent
from core.edit_form import EditForm
from core.forms import errors_on_form
from core.paging import page_of
from orgs.auth import MemberRequest, member_page, saves_in_turn
from orgs.models import Member
from projects import access, actions


class NameForm(forms.Form):
    name = forms.CharField(label="Project name", max_length=100)


class SettingsForm(EditForm, NameForm):
    agents = forms.MultipleChoiceField(required=False, widget=forms.CheckboxSelectMultiple)
    members = forms.MultipleChoiceField(required=False, widget=forms.CheckboxSelectMultiple)
    admins = forms.MultipleChoiceField(required=False, widget=forms.CheckboxSelectMultiple)

    def clean(self) -> dict[str, Any]:
        """Unticking Member removes an admin too. Ticking Admin alone adds someone who was not a member."""
        removed = set(self.initial["members"]).difference(self.cleaned_data.get("members", ()))
        admins = [email for email in self.cleaned_data.get("admins", ()) if email not in removed]
        return self.cleaned_data | {"admins": admins}


@member_page
def projects(request: MemberRequest) -> HttpResponse:
    form = NameForm(request.POST or None)
    if form.is_valid():
        with errors_on_form(form):
            project = actions.create_project(actor=request.member, **form.cleaned_data)
            messages.success(request, "The project is made. Now choose its people and agents.")
            return redirect("project_settings", project.id)
    page = page_of(request, access.projects(request.member))
    return render(request, "projects/list.html", {"form": form, "page": page})


@member_page
@saves_in_turn
def project_settings(request: MemberRequest, id: UUID) -> HttpResponse:
    found = access.project(request.member, id)
    form = SettingsForm(request.POST or None, initial=actions.summary(found))
    emails = (
        Member.objects.filter(is_active=True).order_by("user__email").values_list("user__email", flat=True)
    )
    agents = [(agent.handle, f"{agent} ({agent.name})") for agent in Agent.objects.all()]
    people = [(email, email) for email in emails]
    for name, choices in (("agents", agents), ("members", people), ("admins", people)):
        form.fields[name].choices = choices  # type: ignore[attr-defined]
    if form.is_valid():
        with errors_on_form(form):
            actions.change_project(actor=request.member, project=found, **form.cleaned_data)
            messages.success(request, "Saved.")
            return redirect(found if access.projects(request.member).filter(id=id).exists() else "projects")
    context = {
        "project": found,
        "tab": "settings",
        "form": form,
        "emails": emails,
        "chosen": {name: set(form[name].value() or ()) for name in ("members", "admins")},
        "is_admin": access.is_admin(request.member, id),
    }
    return render(request, "projects/settings.html", context)


@require_POST
@member_page
def leave(request: MemberRequest, id: UUID) -> HttpResponse:
    try:
        actions.leave_project(actor=request.member, project=access.project(request.member, id))
    except forms.ValidationError as error:
        messages.error(request, error.messages[0])
        return redirect("project_settings", id)
    return redirect("projects")
