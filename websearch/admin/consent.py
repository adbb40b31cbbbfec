"""The Web Search admin page: the consent statement, the on/off switch, the options and the API key."""

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from billing.models import Plan
from core.addresses import parse_address
from core.edit_form import EditForm
from orgs import keys
from orgs.admin_site import site
from orgs.auth import MemberRequest, saves_in_turn
from websearch import actions, probe
from websearch.keys import find_key, key_name, set_org_key
from websearch.models import Kind, SiteRule
from websearch.policy import Policy
from websearch.providers import PROVIDERS


class OptionsForm(EditForm):
    send_allow_list = forms.BooleanField(
        label="Send the allowed sites with each query",
        help_text="Turned off, the list stays here, but few of a general search's results will pass it.",
        required=False,
    )
    read_pages = forms.BooleanField(
        label="Let agents read web pages",
        help_text="Only addresses that a person typed or a search returned. Your site rules apply.",
        required=False,
    )
    keep_pages = forms.BooleanField(
        label="Keep the pages that replies cite",
        help_text="So that a claim can be proved later. Turning this off does not erase those kept so far.",
        required=False,
    )
    check_claims = forms.BooleanField(
        label="Have a second reader check each claim",
        help_text="One more model call for each reply with citations. Turned off, only figures are checked.",
        required=False,
    )
    keep_queries = forms.BooleanField(
        label="Keep queries",
        help_text="Shown beside each reply, to those who can read it. Turning this off erases them.",
        required=False,
    )


def _host(url: str) -> str:
    address = parse_address(url)
    return address.host if address else ""


@site.page("web-search/")
@saves_in_turn
def web_search(request: MemberRequest) -> HttpResponse:
    policy = Policy.current()
    provider = request.GET.get("provider", policy.settings.provider)
    if provider not in PROVIDERS:
        raise Http404
    if request.method == "POST":
        messages.success(request, _handle_post(request, provider))
        return redirect(request.get_full_path())
    return site.render(
        request,
        "websearch/consent.html",
        "Web Search",
        search=policy.settings,
        plan=policy.subscription.plan,
        plans_with_search=Plan.objects.filter(has_web_search=True),
        is_on=not policy.disabled_notice(),
        providers=PROVIDERS,
        provider=provider,
        service=PROVIDERS[provider],
        provider_host=_host(PROVIDERS[provider].url),
        keeps_quotations=settings.KEEP_QUOTATIONS,
        model_host=_host(settings.LLM_BASE_URL),
        has_org_key=keys.is_stored(key_name(provider)),
        is_ready=PROVIDERS[provider].is_configured_with(find_key(provider)),
        options=OptionsForm(initial=vars(policy.settings)),
        counts={kind: SiteRule.objects.filter(kind=kind).count() for kind in Kind.values},
    )


def _handle_post(request: MemberRequest, provider: str) -> str:
    """Performs the clicked button's action, and returns the success message."""
    actor, button = request.member, request.POST.get("do")
    if button == "agree":
        # Consent is for the provider that the form showed, even if the setting has changed since.
        agreed = actions.change_settings(actor=actor, provider=request.POST.get("provider"), enabled=True)
        return f"Web Search is on, with {agreed.service.name}."
    if button == "off":
        actions.change_settings(actor=actor, enabled=False)
        return "Web Search is off. Your settings and lists are kept."
    if button == "options":
        options = OptionsForm(request.POST, initial=vars(Policy.current().settings))
        options.full_clean()
        actions.change_settings(actor=actor, **options.cleaned_data)
        return "Saved. It applies from the next search."
    if button == "remove_key":
        set_org_key(actor=actor, provider=provider, secret="")
        return "The key is removed."
    if not request.POST.get("key", "").strip():
        raise forms.ValidationError("Paste the key first.")
    set_org_key(actor=actor, provider=provider, secret=request.POST["key"])
    return "The key is stored, encrypted. It is never shown again."


@site.page("web-search/test/<slug:provider>/")
@require_POST
def test_key(request: MemberRequest, provider: str) -> HttpResponse:
    if provider not in PROVIDERS:
        raise Http404
    return probe.key_test_response(request.member, provider, typed=request.POST.get("key", ""))
