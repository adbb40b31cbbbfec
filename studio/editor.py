"""The list of agents, and the editor with its Web search card and playground."""

from typing import Any

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from agents import actions
from agents.built_in import SKILLS
from agents.models import Agent, Skill
from agents.own_model.choice import OrgModels, subscription_with_model
from conversations import actions as chat_actions
from conversations.models import Channel, Conversation
from conversations.views import chat_context
from core.edit_form import SHOWN
from core.forms import errors_on_form
from orgs import keys
from orgs.auth import MemberRequest, member_page
from studio.base import agent_form_page, agent_page
from studio.forms import AgentForm, NewAgentForm, WebSearchForm
from studio.site_advice import entries_with_paths, useless_entries
from websearch import probe
from websearch.fetch import PAGES_OFF
from websearch.keys import key_name
from websearch.models import SearchSettings
from websearch.policy import Policy


@member_page
def agents(request: MemberRequest) -> HttpResponse:
    request.member.require_author()
    form = NewAgentForm(request.POST or None)
    if form.is_valid():
        with errors_on_form(form):
            return redirect(actions.create_agent(actor=request.member, **form.cleaned_data))
    listed = Agent.objects.defer("instructions", "guardrails").order_by("archived", "-built_in", "handle")
    return render(request, "studio/agents.html", {"form": form, "all_agents": listed})


@agent_page
def editor(request: MemberRequest, agent: Agent) -> HttpResponse:
    latest = Conversation.objects.filter(agent=agent, channel=Channel.PLAYGROUND, owner=request.member)
    context = chat_context(request, latest.order_by("-updated_at").first())
    context |= {"agents": [{"handle": agent.handle, "name": agent.name}], "usual_agent": agent.handle}
    context |= _settings_context(agent) | _card_context(agent) | _key_context(agent)
    context |= {"tab": "settings", "has_researcher": False}
    return render(request, "studio/editor.html", context)


def _settings_context(agent: Agent, data: Any = None) -> dict[str, Any]:
    policy = Policy.current(subscription_with_model())
    models, off = OrgModels.of(policy.subscription), policy.disabled_notice()
    reasons = {
        Skill.WEB_SEARCH: off and off.detail,
        Skill.WEB_FETCH: off.detail if off else not policy.settings.read_pages and PAGES_OFF,
    }
    names = {Skill.WEB_SEARCH: "Search the web"}
    return {
        "agent": agent,
        "form": AgentForm(
            data, agent=agent, models=models, initial=actions.field_values(agent, AgentForm.base_fields)
        ),
        "skills": [
            (slug, names.get(slug, name), about, reasons.get(slug)) for slug, (name, about) in SKILLS.items()
        ],
        "no_tools": not models.calls_tools,
    }


@require_POST
@agent_form_page
def save_settings(request: MemberRequest, agent: Agent) -> HttpResponse:
    context = _settings_context(agent, request.POST)
    if context["form"].is_valid():
        with errors_on_form(context["form"]):
            agent = actions.change_agent(actor=request.member, agent=agent, **context["form"].cleaned_data)
            return _saved(request, "studio/settings.html", _settings_context(agent))
    return render(request, "studio/settings.html", context)


def _saved(request: MemberRequest, template: str, context: dict[str, Any]) -> HttpResponse:
    response = render(request, template, context | {"saved": True})
    response["X-Saved"] = "yes"  # The page's script then forgets the form's draft.
    return response


def _card_context(agent: Agent, data: Any = None) -> dict[str, Any]:
    card = WebSearchForm(data, initial=actions.field_values(agent, WebSearchForm.base_fields))
    if not SearchSettings.objects.get().service.has_depth:
        del card.fields["depth"]
    card.is_valid()
    values = card.cleaned_data if card.is_bound else card.initial
    useless = useless_entries(values.get("only_domains", []), values.get("never_domains", []))
    rows = [(field, entries_with_paths(field), useless.get(field.name, [])) for field in card]
    return {"agent": agent, "card": card, "rows": rows}


@require_POST
@agent_form_page
def save_card(request: MemberRequest, agent: Agent) -> HttpResponse:
    """Saves the Web search card. With ?check it only validates, for feedback while the author types."""
    if "check" in request.GET:
        # Only what was typed: a conflict is for the save to report, as it would disable the button here.
        typed = request.POST.copy()
        typed.pop(SHOWN, None)
        return render(request, "studio/card_check.html", _card_context(agent, typed))
    context = _card_context(agent, request.POST)
    if context["card"].is_valid():
        with errors_on_form(context["card"]):
            agent = actions.change_agent(actor=request.member, agent=agent, **context["card"].cleaned_data)
            return _saved(request, "studio/card.html", _card_context(agent))
    return render(request, "studio/card.html", context)


def _key_context(agent: Agent) -> dict[str, Any]:
    search = SearchSettings.objects.get()
    return {
        "agent": agent,
        "provider": search.provider,
        "service": search.service,
        "has_key": keys.is_stored(key_name(search.provider, agent.id)),
    }


@require_POST
@agent_page
def save_key(request: MemberRequest, agent: Agent) -> HttpResponse:
    provider, typed = SearchSettings.objects.get().provider, request.POST.get("key", "").strip()
    if request.POST.get("provider") != provider:
        # The key was meant for the provider that the page showed, and must not go to another.
        messages.error(request, "Your organization has changed its search provider, so the key was not used.")
        return HttpResponseClientRefresh()
    if "test" in request.GET:
        return probe.key_test_response(request.member, provider, typed=typed, agent_id=agent.id)
    removes = request.POST.get("do") == "remove_key"
    try:
        if not (typed or removes):
            raise ValidationError("Paste the key first.")
        actions.set_agent_key(
            actor=request.member, agent=agent, provider=provider, secret="" if removes else typed
        )
    except ValidationError as error:
        return render(request, "studio/key.html", _key_context(agent) | {"problem": error.messages[0]})
    return _saved(request, "studio/key.html", _key_context(agent))


@require_POST
@agent_page
def duplicate(request: MemberRequest, agent: Agent) -> HttpResponse:
    try:
        agent = actions.duplicate_agent(actor=request.member, agent=agent)
        messages.success(request, "This is the copy. Give it a name and a handle of its own.")
    except ValidationError as error:
        messages.error(request, error.messages[0])
    return redirect(agent)


@require_POST
@agent_page
def archive(request: MemberRequest, agent: Agent) -> HttpResponse:
    return redirect(
        actions.change_agent(actor=request.member, agent=agent, archived="restore" not in request.POST)
    )


@require_POST
@agent_page
def start_playground(request: MemberRequest, agent: Agent) -> HttpResponse:
    return JsonResponse(
        {"id": chat_actions.start_playground(actor=request.member, agent=agent).id}, status=201
    )
