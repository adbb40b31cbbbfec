"""The operator's organization admin: creating one, setting its plan, and switching into it."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.humanize.templatetags.humanize import intcomma
from django.core.exceptions import PermissionDenied
from django.db.models import BigIntegerField, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils.html import format_html
from django.views.decorators.http import require_POST
from django_scopes import scope
from unfold import widgets

from billing.actions import set_plan
from billing.models import Month, Plan, Subscription, TokenTally
from billing.payments.subscriptions import hand_back_to_stripe, still_paying
from billing.tallies import this_month
from billing.tokens import cost_of
from console.actions import create_org_defaults
from core.edit_form import EditModelForm
from orgs.actions import add_member, set_role
from orgs.admin_base import BaseAdmin
from orgs.admin_site import ENTERED_ORG, site
from orgs.audit import record_change
from orgs.links import password_link
from orgs.models import Member, Organization, Role, User
from orgs.proof import is_proven


class OrganizationAdminForm(EditModelForm):
    plan = forms.ModelChoiceField(
        Plan.objects.all(),
        help_text="Once you change it, Stripe no longer does.",
        widget=widgets.UnfoldAdminSelectWidget,
    )
    hand_back = forms.BooleanField(
        label="Hand the plan back to Stripe",
        help_text="The organization gets the plan that it pays for, or else Free, and can buy another.",
        required=False,
        widget=widgets.UnfoldBooleanWidget,
    )
    allowance = forms.IntegerField(
        label="Searches a month",
        help_text="Leave empty for the plan's number.",
        required=False,
        min_value=0,
        max_value=2_000_000_000,
        widget=widgets.UnfoldAdminIntegerFieldWidget,
    )
    tokens = forms.IntegerField(
        label="Model tokens a month",
        help_text="Leave empty for the plan's number.",
        required=False,
        min_value=0,
        max_value=10**15,
        widget=widgets.UnfoldAdminIntegerFieldWidget,
    )
    admin = forms.EmailField(
        label="Add an org admin",
        help_text="You get a link for them to set their password with.",
        max_length=254,
        widget=widgets.UnfoldAdminEmailInputWidget,
    )

    class Meta:
        model = Organization
        fields = ["name", "slug"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        with scope(org=self.instance.id):
            if subscription := Subscription.objects.first():
                self.initial.update(
                    plan=subscription.plan_id,
                    allowance=subscription.allowance_override,
                    tokens=subscription.token_override,
                )
                self.fields["admin"].required = False


@admin.register(Organization, site=site)
class OrganizationAdmin(BaseAdmin):
    operator_only = can_add = can_change = True
    form = OrganizationAdminForm
    list_display = ["name", "slug", "plan_name", "cost", "tokens", "searches", "manage"]
    list_before_template = "console/entered.html"
    search_fields = ["name", "slug"]

    def get_queryset(self, request: Any) -> QuerySet[Organization]:
        with scope(org=None):
            subscription = Subscription.objects.filter(org=OuterRef("id"))
            month = Month.objects.filter(org=OuterRef("id"), start=this_month())
            budget = TokenTally.objects.filter(
                org=OuterRef("id"), month=this_month(), kind=TokenTally.BUDGET, key=""
            )
        spent = {
            name: Coalesce(Subquery(budget.values(name)), 0, output_field=BigIntegerField())
            for name in ("tokens", "priced", "cost")
        }
        return Organization.objects.annotate(
            **spent,
            plan_name=Subquery(subscription.values("plan__name")),
            searches=Subquery(month.values("used")),
        )

    @admin.display(description="Plan", ordering="plan_name")
    def plan_name(self, org: Any) -> str:
        return org.plan_name

    @admin.display(description="Model cost this month", ordering="cost")
    def cost(self, org: Any) -> str:
        return cost_of(org.tokens, org.priced, org.cost) or "price not known"

    @admin.display(description="Tokens this month", ordering="tokens")
    def tokens(self, org: Any) -> str:
        return intcomma(org.tokens)

    @admin.display(description="Searches this month", ordering="searches")
    def searches(self, org: Any) -> str:
        return intcomma(org.searches or 0)

    @admin.display(description="")
    def manage(self, org: Organization) -> str:
        button = '<button class="button" formaction="{}" name="org" value="{}">Manage</button>'
        return format_html(f'<span class="citewell">{button}</span>', reverse("admin:enter"), org.id)

    def save_model(self, request: Any, obj: Organization, form: Any, change: bool) -> None:
        values, operator = form.cleaned_data, Member.operator(obj, request.user)
        obj.save()
        if not change:
            create_org_defaults(obj, values["plan"])
        with scope(org=obj.id):
            if change:
                names = {"name": obj.name, "slug": obj.slug}
                record_change(operator, "organization.renamed", obj, before=form.initial, after=names)
            plan = values["plan"] if "plan" in form.changed_data else None
            set_plan(actor=operator, plan=plan, allowance=values["allowance"], tokens=values["tokens"])
            if values["hand_back"]:
                hand_back_to_stripe(actor=operator)
            elif plan and (warning := still_paying()):
                messages.warning(request, warning)
            if "plan" in form.changed_data and values["allowance"] is not None:
                messages.warning(
                    request,
                    f"{obj} has its own allowance of {values['allowance']:,} searches a month, which applies "
                    f"in place of the plan's {values['plan'].monthly_searches:,}. Empty it for that.",
                )
            if values["admin"]:
                member = add_member(actor=operator, email=values["admin"], role=Role.ADMIN)
                set_role(actor=operator, member=member, role=Role.ADMIN)
                messages.info(request, _how_to_sign_in(member.user, request))


def _how_to_sign_in(user: User, request: Any) -> str:
    if not is_proven(user):
        return (
            f"Someone set up an account for {user} without proving the address. It gets into this "
            f"organization only once its owner has used this link: {password_link(user, request)}"
        )
    if user.has_usable_password():
        return f"{user} already has an account, and can switch to this organization."
    return f"{user} can set a password here: {password_link(user, request)}"


@site.page("enter/", needs_org=False)
@require_POST
def enter(request: Any) -> HttpResponse:
    """Scopes the operator's admin session to the posted organization, or to all if none is posted."""
    if not request.user.is_superuser:
        raise PermissionDenied
    chosen = request.POST.get("org")
    request.session[ENTERED_ORG] = str(get_object_or_404(Organization, id=chosen).id) if chosen else None
    return redirect("admin:index")
