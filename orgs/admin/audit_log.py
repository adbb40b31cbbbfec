"""The audit log and its export."""

import json
from typing import Any

from django.contrib import admin
from django.http.response import HttpResponseBase
from django.utils.html import format_html_join

from core.spreadsheet import csv_download
from core.text import shorten
from orgs.admin_base import OrgAdmin
from orgs.admin_site import site
from orgs.models import AuditEvent


@admin.register(AuditEvent, site=site)
class AuditAdmin(OrgAdmin):
    list_display = ["when", "actor", "action", "target", "difference", "via"]
    list_filter = ["action", "actor", "via", "created_at"]
    search_fields = ["actor", "target", "action"]
    fields = ["when", "actor", "via", "action", "target", "before", "after"]
    list_before_template = "orgs/audit_tools.html"

    def get_list_filter(self, request: Any) -> list[str]:
        # Across all organizations, listing a filter's choices would scan the whole log.
        return self.list_filter if request.member else ["created_at"]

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


def _json(values: dict[str, Any]) -> str:
    return json.dumps(values, ensure_ascii=False)


def _summarize(value: Any) -> str:
    text = ", ".join(map(str, value[:20])) if isinstance(value, list) else str(value)
    return "none" if value in (None, "", []) else shorten(text, 60)
