"""The Publish and Appearance tabs."""

from typing import Any

from csp.decorators import csp_update
from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import translation
from django.utils.html import escape
from django.utils.translation import gettext

from agents.access import require_editable
from agents.models import Agent, Integration
from conversations.engine.toolset import MAX_DEPTH
from conversations.models import Reply, Status
from core.edit_form import EditModelForm, ListField
from core.forms import errors_on_form
from core.headers import allow_framing
from gateways.models import Widget
from gateways.widget.actions import (
    change_widget,
    messages_this_month,
    valid_contact,
    valid_origins,
    widget_of,
)
from gateways.widget.replies import for_visitor
from orgs.auth import MemberRequest
from orgs.links import site_address
from studio.base import agent_form_page, agent_page


class PublishForm(EditModelForm):
    origins = ListField(
        label="Sites that may show it",
        help_text="One on each line. https://example.com and https://www.example.com are two sites.",
        required=False,
        max_length=20_000,
        widget=forms.Textarea({"rows": 3, "placeholder": "https://www.example.com"}),
    )
    tools = forms.MultipleChoiceField(
        label="Integration tools that visitors may use",
        help_text="Anyone can have it call these, with any arguments. Its helpers get no others either.",
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )

    class Meta:
        model = Widget
        fields = [
            "published",
            "origins",
            "searches_a_reply",
            "visitor_messages",
            "daily_messages",
            "daily_searches",
            "tools",
        ]

    def __init__(self, data: Any, *, instance: Widget) -> None:
        super().__init__(data, instance=instance)
        labels = [
            each.qualified_tool_name(tool["name"])
            for each in _integrations(instance.agent)
            for tool in each.tools
        ]
        self.fields["tools"].choices = [(label, label) for label in labels]  # type: ignore[attr-defined]
        if not labels:
            # Still save an empty list, or re-adding an integration would publish its tools at once.
            self.fields["tools"].widget, self.initial["tools"] = forms.MultipleHiddenInput(), []

    def clean_origins(self) -> list[str]:
        return valid_origins(self.cleaned_data["origins"])


def _integrations(agent: Agent) -> list[Integration]:
    """The agent's integrations, and those of the helpers that it can reach."""
    reached, links = {agent.id}, Agent.helpers.through.objects
    for _ in range(MAX_DEPTH):
        reached |= set(links.filter(from_agent__in=reached).values_list("to_agent", flat=True))
    return list(
        Integration.objects.filter(id__in=Agent.objects.filter(id__in=reached).values("integrations"))
    )


class AppearanceForm(EditModelForm):
    class Meta:
        model = Widget
        fields = ["colour", "greeting", "language", "show_sources", "contact_url"]
        widgets = {"colour": forms.TextInput({"type": "color"})}

    def clean_contact_url(self) -> str:
        return valid_contact(self.cleaned_data["contact_url"])


def _widget_form_page(
    request: MemberRequest, agent: Agent, form: forms.ModelForm, tab: str, **context: Any
) -> HttpResponse:
    require_editable(request.member, agent)
    if form.is_valid():
        with errors_on_form(form):
            change_widget(actor=request.member, agent=agent, **form.cleaned_data)
            messages.success(request, "Saved.")
            return redirect(request.path)
    return render(request, f"studio/{tab}.html", {"agent": agent, "tab": tab, "form": form, **context})


@agent_form_page
def publish(request: MemberRequest, agent: Agent) -> HttpResponse:
    widget = widget_of(agent)
    site = site_address(request)
    script = f'<script src="{site}{reverse("widget_loader", args=[widget.id])}" async></script>'
    context = {"script": script if widget.published else "", "answered": messages_this_month(agent)}
    form = PublishForm(request.POST or None, instance=widget)
    return _widget_form_page(request, agent, form, "publish", **context)


@csp_update({"frame-src": ["'self'"]})
@agent_form_page
def appearance(request: MemberRequest, agent: Agent) -> HttpResponse:
    form = AppearanceForm(request.POST or None, instance=widget_of(agent))
    return _widget_form_page(request, agent, form, "appearance")


@agent_page
def preview(request: MemberRequest, agent: Agent) -> HttpResponseBase:
    """The widget with the values that are being typed, and a sample reply."""
    form = AppearanceForm(request.GET or None, instance=widget_of(agent))
    form.full_clean()
    # An invalid field keeps its saved value, so that the valid ones are still previewed.
    widget = widget_of(agent)
    for name, value in getattr(form, "cleaned_data", {}).items():
        setattr(widget, name, value)
    with translation.override(widget.language):
        sources = [
            {
                "number": 1,
                "kind": "web",
                "title": gettext("A page on the web"),
                "url": "https://example.com/",
                "site": "example.com",
            },
            {
                "number": 2,
                "kind": "knowledge",
                "title": gettext("One of your documents"),
                "url": "",
                "site": "",
            },
        ]
        text = gettext("This is how a reply looks.")
        sample = Reply(status=Status.DONE, text=text, html=f"<p>{escape(text)}</p>", sources=sources)
        exchanges = [(gettext("A visitor's question"), [for_visitor(sample, widget)])]
        page = render(
            request, "gateways/widget.html", {"widget": widget, "exchanges": exchanges, "preview": True}
        )
    return allow_framing(["'self'"], page)
