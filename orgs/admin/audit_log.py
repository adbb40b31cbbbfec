"""The audit log and its export."""

import json
import re
from typing import Any

from django.contrib import admin
from django.db.models import OuterRef, Q, QuerySet, Subquery, Value
from django.db.models.functions import Coalesce
from django.http.response import HttpResponseBase
from django.utils.html import format_html, format_html_join
from django.utils.text import smart_split, unescape_string_literal

from core.addresses import parse_address, with_scheme
from core.spreadsheet import csv_download
from core.text import shorten
from orgs.admin_base import OrgAdmin
from orgs.admin_site import site
from orgs.models import AuditEvent, User


@admin.register(AuditEvent, site=site)
class AuditAdmin(OrgAdmin):
    list_display = ["when", "who", "action", "target", "difference", "via"]
    list_filter = ["action", "actor", "via", "created_at"]
    search_fields = ["actor", "target", "action", "before", "after"]
    fields = ["when", "who", "via", "action", "target", "before", "after"]
    list_before_template = "orgs/audit_tools.html"

    def get_queryset(self, request: Any) -> QuerySet[AuditEvent]:
        name = User.objects.filter(email=OuterRef("actor")).values("name")
        return super().get_queryset(request).annotate(actor_name=Coalesce(Subquery(name), Value("")))

    @admin.display(description="Who", ordering="actor")
    def who(self, event: Any) -> str:
        """With the address, as anyone can take any name."""
        if not event.actor_name:
            return event.actor
        return format_html('<bdi>{}</bdi><div class="text-xs">{}</div>', event.actor_name, event.actor)

    def get_list_filter(self, request: Any) -> list[str]:
        # Across all organizations, listing a filter's choices would scan the whole log.
        return self.list_filter if request.member else ["created_at"]

    def get_search_results(
        self, request: Any, queryset: QuerySet[AuditEvent], search_term: str
    ) -> tuple[QuerySet[AuditEvent], bool]:
        for word in smart_split(search_term):
            is_quoted = word[0] in "'\"" and word[0] == word[-1]
            spellings = _spellings(unescape_string_literal(word) if is_quoted else word)
            lookups = [(f"{field}__icontains", each) for field in self.search_fields for each in spellings]
            named = User.objects.filter(
                Q(*(("name__icontains", each) for each in spellings), _connector=Q.OR)
            )
            queryset = queryset.filter(Q(*lookups, actor__in=named.values("email"), _connector=Q.OR))
        return queryset, False

    @admin.display(description="When (UTC)", ordering="created_at")
    def when(self, event: AuditEvent) -> str:
        return f"{event.created_at:%Y-%m-%d %H:%M:%S}"

    @admin.display(description="Before → after")
    def difference(self, event: AuditEvent) -> str:
        names = list({**event.before, **event.after})[:4]
        rows = [
            (name, _summarize(event.before.get(name)), _summarize(event.after.get(name))) for name in names
        ]
        return format_html_join("", "<div>{}: {} → {}</div>", rows)

    def changelist_view(self, request: Any, extra_context: Any = None) -> HttpResponseBase:
        response = super().changelist_view(request, extra_context)
        if "export" not in request.POST or not hasattr(response, "context_data"):
            return response
        rows = (
            (self.when(e), e.org.slug, e.actor, e.via, e.action, e.target, _json(e.before), _json(e.after))
            for e in response.context_data["cl"].queryset.iterator()
        )
        header = ("when_utc", "organization", "who", "through", "action", "what", "before", "after")
        return csv_download("audit-log", header, rows)


def _spellings(term: str) -> set[str]:
    """The forms in which the log may hold a search term."""
    # SQLite ignores case only in ASCII, and stores other characters in JSON as \\u escapes.
    cases = {term} if term.isascii() else {term, term.lower(), term.upper(), term.title(), term.capitalize()}
    in_json = {json.dumps(each, ensure_ascii=escaped)[1:-1] for each in cases for escaped in (True, False)}
    return cases | in_json | _as_site(term)


def _as_site(term: str) -> set[str]:
    """A site rule is stored in Punycode, without a scheme, a path or "www."."""
    is_like_site = "@" not in term and re.search(r"\.[^\W\d]", term)
    address = parse_address(with_scheme(term)) if is_like_site else None
    return {address.host.removeprefix("www.")} if address else set()


def _json(values: dict[str, Any]) -> str:
    return json.dumps(values, ensure_ascii=False)


def _summarize(value: Any) -> str:
    text = ", ".join(map(str, value[:20])) if isinstance(value, list) else str(value)
    return "none" if value in (None, "", []) else shorten(text, 60)
