from typing import Any

from django import forms
from django.contrib import admin, messages
from django.http import HttpResponse
from django.shortcuts import redirect

from billing import actions, tallies
from billing.allowance import usage
from billing.models import Month, Plan, Subscription, Tally, TokenTally
from billing.payments.page import plans
from billing.tokens import Budget
from core.edit_form import EditForm
from orgs.admin_base import BaseAdmin
from orgs.admin_site import site
from orgs.auth import MemberRequest, saves_in_turn
from orgs.models import Member

MAX_CAP, MAX_TOKEN_CAP = 10_000_000, 10**12

site.page("plans/")(plans)


@admin.register(Plan, site=site)
class PlanAdmin(BaseAdmin):
    operator_only = can_add = can_change = True
    list_display = [
        "name",
        "slug",
        "has_web_search",
        "monthly_searches",
        "monthly_tokens",
        "max_sites",
        "shown_price",
    ]

    def get_readonly_fields(self, request: Any, obj: Plan | None = None) -> list[str]:
        return ["slug"] if obj else []

    def save_model(self, request: Any, obj: Plan, form: Any, change: bool) -> None:
        actions.save_plan(operator=request.user, plan=obj)


class CapForm(EditForm):
    searches = forms.IntegerField(
        label="Searches a month for each member", required=False, min_value=0, max_value=MAX_CAP
    )
    tokens = forms.IntegerField(
        label="Model tokens a month for each", required=False, min_value=0, max_value=MAX_TOKEN_CAP
    )


class ExceptionForm(forms.Form):
    member: "forms.ModelChoiceField[Member]" = forms.ModelChoiceField(None, label="Person")
    searches = forms.IntegerField(label="Searches a month", required=False, min_value=0, max_value=MAX_CAP)
    tokens = forms.IntegerField(
        label="Model tokens a month", required=False, min_value=0, max_value=MAX_TOKEN_CAP
    )

    def __init__(self, data: Any) -> None:
        super().__init__(data, auto_id="exception_%s")
        self.fields["member"].queryset = Member.objects.filter(is_active=True)  # type: ignore[attr-defined]


@site.page("allowance/")
@saves_in_turn
def allowance(request: MemberRequest) -> HttpResponse:
    subscription = Subscription.current()
    is_exception = "member" in request.POST
    cap_data = None if is_exception else request.POST or None
    cap = CapForm(
        cap_data, initial={"searches": subscription.member_cap, "tokens": subscription.member_token_cap}
    )
    exception = ExceptionForm(request.POST if is_exception else None)
    form = exception if is_exception else cap
    if form.is_valid():
        actions.set_cap(actor=request.member, **form.cleaned_data)
        messages.success(request, "Saved. It applies from the next search or reply.")
        return redirect("admin:allowance")

    used = {tally.key: tally.count for tally in tallies.top_counts(Tally.MEMBER)}
    budgets = TokenTally.objects.filter(month=tallies.this_month(), kind=TokenTally.BUDGET)
    tokens_used = dict(budgets.values_list("key", "tokens"))
    excepted = Member.objects.filter(
        id__in=[*subscription.personal_caps, *subscription.personal_token_caps], is_active=True
    )
    return site.render(
        request,
        "billing/allowance.html",
        "Plan and allowance",
        subscription=subscription,
        usage=usage(),
        tokens=Budget.of(subscription).use(),
        cap_form=cap,
        exception_form=exception,
        people=Member.objects.filter(is_active=True).order_by("user__email").values_list("id", "user__email"),
        exceptions=[
            {
                "member": member,
                "cap": subscription.cap_of(member.id),
                "used": used.get(str(member.id), 0),
                "token_cap": subscription.token_cap_of(member.id),
                "tokens_used": tokens_used.get(str(member.id), 0),
            }
            for member in excepted.select_related("user").order_by("user__email")
        ],
        months=Month.objects.filter(start__lt=tallies.this_month())[:24],
    )
