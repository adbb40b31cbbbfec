"""The blocked and allowed sites: the lists, adding with a preview, and testing an address."""

import json
from itertools import groupby
from operator import attrgetter
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.http import Http404, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.template.defaultfilters import pluralize
from django.utils.html import format_html
from django_scopes import scope
from unfold.decorators import action

from billing.models import Subscription
from core.forms import errors_on_form
from core.spreadsheet import csv_download
from orgs.admin_base import OrgAdmin
from orgs.admin_site import site
from orgs.auth import MemberRequest
from orgs.models import Member
from websearch import actions, site_files
from websearch.explain import ImportPreview, blocked_allowed_sites, explain_address
from websearch.models import AllowedSite, BlockedSite, Kind, SiteRule
from websearch.site_tables import UnreadableList

LAST_SITE_NOTE = "This removes the last allowed site, which opens the whole web: only blocked sites stay out."


class SiteListAdmin(OrgAdmin):
    kind: str
    can_add = can_change = can_delete = True
    list_display = ["covers", "note", "added_by", "created_at"]
    list_before_template = "websearch/list_notes.html"
    search_fields = ["site", "note"]
    ordering = ["site"]
    fields = ["site", "note"]
    readonly_fields = ["site"]
    actions_list = ["import_sites", "export"]

    def get_queryset(self, request: Any) -> QuerySet[SiteRule]:
        return super().get_queryset(request).filter(kind=self.kind)

    @admin.display(description="Site", ordering="site")
    def covers(self, rule: SiteRule) -> str:
        return format_html('{} <span class="aside">with its subdomains</span>', rule.site)

    def changelist_view(self, request: Any, extra_context: Any = None) -> HttpResponseBase:
        notes = request.member and {
            "kind": self.kind,
            "site_count": SiteRule.objects.filter(kind=self.kind).count(),
            "max_sites": Subscription.current().plan.max_sites,
            "useless": blocked_allowed_sites(),
        }
        return super().changelist_view(request, notes)

    def add_view(self, request: Any, *args: Any, **kwargs: Any) -> HttpResponseBase:
        return redirect("admin:add_sites", self.kind)

    @action(description="Add or import", url_path="import", icon="upload")
    def import_sites(self, request: Any) -> HttpResponseBase:
        return self.add_view(request)

    @action(description="Export CSV", url_path="export", icon="download")
    def export(self, request: Any) -> HttpResponse:
        rows = ((r.site, r.note, r.added_by, r.created_at.date()) for r in self.get_queryset(request))
        return csv_download(f"{self.kind}-sites", ("site", "note", "added_by", "added_at"), rows)

    def change(self, actor: Member, row: SiteRule) -> None:
        actions.set_note(actor=actor, rule=row, note=row.note)

    def delete_model(self, request: Any, obj: Any) -> None:
        self.delete_queryset(request, SiteRule.objects.filter(id=obj.id))

    def delete_queryset(self, request: Any, queryset: QuerySet[SiteRule]) -> None:
        for org_id, group in groupby(queryset.order_by("org_id"), attrgetter("org_id")):
            rules = list(group)
            with scope(org=org_id):
                actor = self.actor(request, rules[0])
                actions.remove_sites(actor=actor, kind=self.kind, sites=[rule.site for rule in rules])


@admin.register(BlockedSite, site=site)
class BlockedAdmin(SiteListAdmin):
    kind = Kind.BLOCKED


@admin.register(AllowedSite, site=site)
class AllowedAdmin(SiteListAdmin):
    kind = Kind.ALLOWED

    def warning(self, rows: list[SiteRule]) -> str:
        orgs = {rule.org_id for rule in rows}
        ids = [rule.id for rule in rows]
        remaining = SiteRule.objects.filter(kind=self.kind, org__in=orgs).exclude(id__in=ids)
        return LAST_SITE_NOTE if orgs - set(remaining.values_list("org_id", flat=True)) else ""


class SitesForm(forms.Form):
    text = forms.CharField(
        label="Type or paste sites",
        help_text="With commas, spaces or lines between. A site covers its subdomains, and .gov that ending.",
        required=False,
        strip=False,
        max_length=site_files.MAX_BYTES,
        widget=forms.Textarea({"rows": 6, "placeholder": "example.com", "spellcheck": "false"}),
    )
    file = forms.FileField(
        label="Or import a file",
        help_text="A plain list, a hosts file, uBlacklist or adblock rules, or a CSV. Up to 2 MB.",
        required=False,
    )
    note = forms.CharField(label="Note (optional)", required=False, max_length=200)

    def entries(self) -> list[site_files.Entry]:
        text, file = self.cleaned_data["text"], self.cleaned_data["file"]
        try:
            found = site_files.read_text(text) if text.strip() else []
            found += site_files.read_file(file.read(site_files.MAX_BYTES + 1)) if file else []
        except UnreadableList as error:
            raise ValidationError(str(error)) from None
        if not found:
            raise ValidationError("There are no sites in that. Type some, or choose a file.")
        return found


@site.page("sites/<slug:kind>/add/")
def add_sites(request: MemberRequest, kind: str) -> HttpResponse:
    if kind not in Kind.values:
        raise Http404
    form, preview = SitesForm(request.POST or None, request.FILES or None), None
    if "confirmed" in request.POST:
        notes = _confirmed_sites(request)
        # Refill the form: if the list has filled up since the preview, the sites can still be edited.
        form = SitesForm({"text": "\n".join(notes), "note": request.POST.get("note", "")})
        with errors_on_form(form):
            added = actions.add_sites(actor=request.member, kind=kind, sites=notes, notes=notes)
            messages.success(request, f"Added {len(added):,} {kind} site{pluralize(added)}.")
            return redirect(f"admin:websearch_{kind}site_changelist")
    elif form.is_valid():
        with errors_on_form(form):
            preview = ImportPreview.of(form.entries(), kind)
            if preview.over_by and form.cleaned_data["file"]:
                text = "\n".join(preview.notes)
                form = SitesForm(initial={"text": text, "note": form.cleaned_data["note"]})
    return site.render(
        request, "websearch/add_sites.html", f"Add {kind} sites", form=form, preview=preview, kind=kind
    )


def _confirmed_sites(request: MemberRequest) -> dict[str, str]:
    """Maps each previewed site, and each suggested site that was ticked, to its note."""
    try:
        notes = dict(json.loads(request.POST["confirmed"])) | dict.fromkeys(request.POST.getlist("offer"), "")
    except (ValueError, TypeError, RecursionError):
        raise ValidationError("The preview was damaged. Make it again.") from None
    return {str(name): str(note or request.POST.get("note", "")) for name, note in notes.items()}


@site.page("sites/block/")
def block_site(request: MemberRequest) -> HttpResponse:
    if request.method == "POST":
        sites = [request.POST.get("site", "")]
        for added in actions.add_sites(actor=request.member, kind=Kind.BLOCKED, sites=sites):
            messages.success(request, f"{added} is blocked, with its subdomains.")
    return redirect("admin:index")


@site.page("sites/test/")
def test_address(request: MemberRequest) -> HttpResponse:
    address = request.GET.get("address", "").strip()
    verdict = explain_address(address) if address else None
    return site.render(
        request, "websearch/test_address.html", "Test an address", address=address, verdict=verdict
    )
