"""Private terms, and testing a query against the screening."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from core.edit_form import EditForm, ListField
from core.forms import errors_on_form
from core.text import one_line
from orgs.admin_site import site
from orgs.auth import MemberRequest, saves_in_turn
from websearch import actions
from websearch.models import SearchSettings
from websearch.screening import KINDS, screen
from websearch.search import MAX_TYPED_QUERY


class TermsForm(EditForm):
    private_terms = ListField(
        label="Code names, clients and other words that must not enter a query",
        help_text="One on each line. Case, accents and hyphens make no difference.",
        required=False,
        widget=forms.Textarea({"rows": 10, "spellcheck": "false"}),
    )

    def clean_private_terms(self) -> list[str]:
        return self.cleaned_data["private_terms"].splitlines()


class QueryForm(forms.Form):
    query = forms.CharField(max_length=MAX_TYPED_QUERY, widget=forms.TextInput({"autocomplete": "off"}))


@site.page("private-terms/")
@saves_in_turn
def private_terms(request: MemberRequest) -> HttpResponse:
    terms = SearchSettings.objects.get().private_terms
    is_test = "query" in request.POST
    form = TermsForm(None if is_test else request.POST or None, initial={"private_terms": terms})
    if form.is_valid():
        with errors_on_form(form):
            actions.change_settings(actor=request.member, **form.cleaned_data)
            messages.success(request, "Saved. The terms apply from the next search.")
            return redirect(request.path)
    # A POST, so that the query appears in no URL or access log.
    test = QueryForm(request.POST if is_test else None)
    screened = screen(one_line(test.cleaned_data["query"]), private_terms=terms) if test.is_valid() else None
    return site.render(
        request,
        "websearch/privacy.html",
        "Private terms",
        form=form,
        test=test,
        screened=screened,
        removed=[KINDS[kind] for kind in screened.removed] if screened else [],
        kinds=KINDS.values(),
    )
