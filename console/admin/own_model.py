"""The page on which an org admin gives, tests and removes the organization's own model."""

from collections.abc import Awaitable, Callable
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from agents.models import OwnModel
from agents.own_model import actions
from agents.own_model.choice import OrgModels
from console.model_probe import probe
from core.deferred import DeferredResponse
from core.edit_form import EditForm, ListField
from core.forms import errors_on_form, note_response
from core.threads import in_org
from orgs import keys
from orgs.admin_site import site
from orgs.auth import MemberRequest


class ModelForm(EditForm):
    url = forms.CharField(
        label="Address", max_length=500, help_text="The API's base, such as https://api.openai.com/v1."
    )
    key = forms.CharField(
        required=False,
        help_text="Encrypted, and never shown again. A stored key stays until the address changes.",
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )
    default_model = forms.CharField(
        help_text="Its name on that server. The built-in agents and the second reader use it."
    )
    other_models = ListField(
        label="Other models (optional)",
        required=False,
        help_text="One a line. Authors can choose these for their agents.",
        widget=forms.Textarea({"rows": 2}),
    )
    api = forms.ChoiceField(
        label="API",
        required=False,
        choices=[("", "Choose by the address"), *OwnModel.Api.choices],
        help_text="Behind a gateway, choose it yourself.",
    )
    context_tokens = forms.IntegerField(
        label="Context size in tokens (optional)",
        required=False,
        help_text="Left empty, it is what is known for the model's name, or else 32,000.",
    )
    calls_tools = forms.BooleanField(
        label="It can call tools",
        required=False,
        help_text="Without tools it can search, but cannot read pages or files, or use integrations.",
    )

    def __init__(self, data: Any, stored: OwnModel | None) -> None:
        super().__init__(data, initial=actions.values_of(stored or OwnModel()))
        self.typed_url = self.data.get("url", "").strip()

    def clean_key(self) -> str:
        return keys.clean(self.cleaned_data["key"])

    def clean_other_models(self) -> list[str]:
        return list(self.cleaned_data["other_models"].replace(",", " ").split())

    def clean(self) -> None:
        # The merge has put another admin's address in place of the one that this key was typed for.
        if self.cleaned_data.get("key") and self.data.get("url", "").strip() != self.typed_url:
            self.add_error("url", "Someone has changed it since you opened the page. Reload the page.")

    def problems(self) -> str:
        labels = {each.name: f"{each.label.removesuffix(' (optional)')}: " for each in self}
        return " ".join(
            f"{labels.get(name, '')}{each}" for name, errors in self.errors.items() for each in errors
        )


@site.page("model/")
def own_model(request: MemberRequest) -> HttpResponse:
    if request.method == "POST":
        return _change(request)
    models = OrgModels.current().with_key()
    return site.render(
        request,
        "console/own_model.html",
        "Model",
        form=ModelForm(None, models.own),
        own=models.own,
        has_key=bool(models.key),
        has_unreadable_key=models.own and models.key is None,
        operators_host=OrgModels(None).host,
    )


def _change(request: MemberRequest) -> HttpResponse:
    actor, button = request.member, request.POST.get("do")
    if button == "remove":
        actions.remove_model(actor=actor)
        messages.success(request, "Your own model and its key are removed. Each member will be told.")
        return redirect(request.path)
    if button == "remove_key":
        actions.remove_key(actor=actor)
        messages.success(request, "The key is removed.")
        return redirect(request.path)

    async def save(own: OwnModel, key: str) -> HttpResponse:
        await in_org(actor.org_id, actions.save_model, actor=actor, own=own, key=key)
        return HttpResponseClientRedirect(f"{request.path}?saved")

    return _with_typed_model(request, save)


@site.page("model/test/")
@require_POST
def test_own_model(request: MemberRequest) -> HttpResponse:
    async def test(own: OwnModel, key: str) -> HttpResponse:
        outcomes = await probe(actor=request.member, own=own, key=key)
        return HttpResponse(render_to_string("console/model_test.html", {"outcomes": outcomes}))

    return _with_typed_model(request, test)


def _with_typed_model(
    request: MemberRequest, use: Callable[[OwnModel, str], Awaitable[HttpResponse]]
) -> HttpResponse:
    """Checking the address waits for the network, so all that follows is deferred."""
    form = ModelForm(request.POST, OrgModels.current().own)
    if not form.is_valid():
        return note_response("error", form.problems())

    async def answer() -> HttpResponse:
        with errors_on_form(form):
            values = {name: form.cleaned_data[name] for name in actions.FIELDS}
            own = await actions.checked_model(actor=request.member, **values)
            return await use(own, form.cleaned_data["key"])
        return note_response("error", form.problems())

    return DeferredResponse(answer)
