"""The blocked and allowed sites: the lists, adding with a preview, and testing an address."""

import json
from hashlib import sha256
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
from websearch.explain import ImportPreview, blocked_allowed_sites, explain_address, notes_by_site
from websearch.models import AllowedSite, BlockedSite, Kind, SiteRule
from websearch.site_tables import EXPORT_HEADER, UnreadableList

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
        return csv_download(f"{self.kind}-sites", EXPORT_HEADER, rows)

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
        widget=forms.Textarea({"rows": 6, "placeholder": "example.com", "spellcheck": "false"}),
    )
    # A browser does not send a file a second time, so its text stays in the form.
    file_text = forms.CharField(
        label="From your file",
        help_text="Correct or take out lines here. Another file replaces them all.",
        required=False,
        strip=False,
        widget=forms.Textarea({"rows": 10, "spellcheck": "false", "wrap": "off"}),
    )
    file = forms.FileField(
        label="Or import a file",
        help_text="A plain list, a hosts file, uBlacklist or adblock rules, or a CSV. Up to 2 MB.",
        required=False,
    )
    note = forms.CharField(
        label="Note (optional)",
        help_text="For sites with no note of their own.",
        required=False,
        max_length=200,
    )

    def clean(self) -> None:
        if file := self.cleaned_data.get("file"):
            try:
                text = site_files.decode(file.read(site_files.MAX_BYTES + 1))
            except UnreadableList as error:
                raise ValidationError(str(error)) from None
            self.data = {**dict(self.data.items()), "file_text": text}
            self.cleaned_data["file_text"] = text

    def visible_fields(self) -> list[forms.BoundField]:
        return [field for field in super().visible_fields() if field.name != "file_text" or field.value()]

    @property
    def texts(self) -> list[str]:
        return [self.cleaned_data["text"], self.cleaned_data["file_text"]]

    @property
    def digest(self) -> str:
        """Differs once the sites are edited. Browsers change line ends, so white space does not count."""
        return sha256(json.dumps([text.split() for text in self.texts]).encode()).hexdigest()

    def entries(self) -> list[site_files.Entry]:
        try:
            return [entry for text in self.texts for entry in site_files.read_text(text)]
        except UnreadableList as error:
            raise ValidationError(str(error)) from None


@site.page("sites/<slug:kind>/add/")
def add_sites(request: MemberRequest, kind: str) -> HttpResponse:
    if kind not in Kind.values:
        raise Http404
    form, preview = SitesForm(request.POST or None, request.FILES or None), None
    if form.is_valid():
        with errors_on_form(form):
            entries = form.entries()
            if "confirmed" in request.POST and request.POST.get("previewed", form.digest) == form.digest:
                notes = _confirmed_sites(request, entries)
                added = actions.add_sites(actor=request.member, kind=kind, sites=notes, notes=notes)
                messages.success(request, f"Added {len(added):,} {kind} site{pluralize(added)}.")
                return redirect(f"admin:websearch_{kind}site_changelist")
            if not entries:
                raise ValidationError("There are no sites in that. Type some, or choose a file.")
            preview = ImportPreview.of(entries, kind)
    return site.render(
        request,
        "websearch/add_sites.html",
        f"Add {kind} sites",
        form=form,
        preview=preview,
        kind=kind,
        ticked=set(request.POST.getlist("offer")),
        was_edited="confirmed" in request.POST,
    )


def _confirmed_sites(request: MemberRequest, entries: list[site_files.Entry]) -> dict[str, str]:
    """Maps each previewed site, and each suggested site that was ticked, to its note."""
    try:
        notes = dict(json.loads(request.POST["confirmed"]))
    except (ValueError, TypeError, RecursionError):
        raise ValidationError("The preview was damaged. Make it again.") from None
    known = notes_by_site(entries)
    for offer in request.POST.getlist("offer"):
        notes.setdefault(offer, known.get(offer))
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
