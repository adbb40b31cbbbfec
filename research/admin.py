"""The admin's page for the limits of reports, tables and watches."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from core.edit_form import EditForm
from orgs.admin_site import site
from orgs.auth import MemberRequest, saves_in_turn
from websearch.actions import change_settings
from websearch.models import MAX_COLUMNS, MAX_ROWS, MAX_STEPS, SearchSettings


def _limit(label: str, most: int) -> forms.IntegerField:
    return forms.IntegerField(label=label, min_value=1, max_value=most, help_text=f"Up to {most}.")


class LimitsForm(EditForm):
    studies = forms.BooleanField(
        label="Let people run reports and tables",
        help_text="Turned off, those under way stop before their next step. Finished ones stay.",
        required=False,
    )
    max_steps = _limit("Steps in a report", MAX_STEPS)
    max_rows = _limit("Rows in a table", MAX_ROWS)
    max_columns = _limit("Columns in a table", MAX_COLUMNS)
    watches = forms.BooleanField(
        label="Let people watch replies",
        help_text="Turned off, each watch pauses when it is next due.",
        required=False,
    )


@site.page("research/")
@saves_in_turn
def research(request: MemberRequest) -> HttpResponse:
    form = LimitsForm(request.POST or None, initial=vars(SearchSettings.objects.get()))
    if form.is_valid():
        change_settings(actor=request.member, **form.cleaned_data)
        messages.success(request, "Saved.")
        return redirect(request.path)
    return site.render(request, "research/limits.html", "Reports and watches", form=form)
