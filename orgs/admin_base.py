"""ModelAdmin base classes. They are read-only unless a subclass allows more, and writes go through the
same action functions as the rest of the product."""

from contextlib import nullcontext
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect
from django_scopes import scope
from unfold.admin import ModelAdmin

from core.edit_form import EditModelForm
from orgs.models import Member, OrgOwned


class BaseAdmin(ModelAdmin):
    form = EditModelForm
    change_form_before_template = "admin/edit_guard.html"
    can_add = can_change = can_delete = False
    operator_only = view_on_site = False
    list_per_page = 50

    def has_module_permission(self, request: Any) -> bool:
        return self.has_view_permission(request)

    def has_view_permission(self, request: Any, obj: Any = None) -> bool:
        return request.user.is_superuser or not self.operator_only

    def has_add_permission(self, request: Any) -> bool:
        return self.can_add and self.has_view_permission(request)

    def has_change_permission(self, request: Any, obj: Any = None) -> bool:
        return self.can_change and self.has_view_permission(request)

    def has_delete_permission(self, request: Any, obj: Any = None) -> bool:
        return self.can_delete and self.has_view_permission(request)

    def history_view(self, request: Any, object_id: str, extra_context: Any = None) -> HttpResponse:
        return redirect("admin:orgs_auditevent_changelist")

    def log_addition(self, *args: Any) -> None:
        """Disables Django's admin log: the action functions write the audit log instead."""

    log_change = log_deletions = log_addition


class OrgAdmin(BaseAdmin):
    """For models that belong to an organization. `Site.admin_view` has already entered its scope."""

    delete_confirmation_template = delete_selected_confirmation_template = "admin/remove.html"
    erases_in_batches = False

    def actor(self, request: Any, row: OrgOwned) -> Member:
        return request.member or Member.operator(row.org, request.user)

    def get_queryset(self, request: Any) -> QuerySet[Any]:
        return super().get_queryset(request).select_related("org")

    def get_list_display(self, request: Any) -> list[str]:
        return [*super().get_list_display(request), *([] if request.member else ["org"])]

    def lookup_allowed(self, lookup: str, value: str, request: Any = None) -> bool:
        # A filter typed into the URL could otherwise probe hidden columns, such as a token's digest, or
        # run an expensive regular expression in the database.
        filters = [each[0] if isinstance(each, tuple) else each for each in self.list_filter]
        name, _, kind = lookup.partition("__")
        return name in filters and kind in ("", "exact", "id__exact", "isnull", "gte", "lt")

    def get_deleted_objects(
        self, objs: Any, request: Any
    ) -> tuple[list[str], dict[str, int], set[str], list[str]]:
        refused = {str(each) for each in objs if not self.has_delete_permission(request, each)}
        request.deletion_warning = self.warning(list(objs))
        return [str(each) for each in objs], {}, refused, []

    def warning(self, rows: list[Any]) -> str:
        """The warning on the page that confirms deleting these rows."""
        return ""

    def remove(self, actor: Member, row: Any) -> None:
        raise NotImplementedError

    def delete_model(self, request: Any, obj: OrgOwned) -> None:
        actor = self.actor(request, obj)
        with scope(org=actor.org_id):
            self.remove(actor, obj)

    def delete_view(self, request: Any, *args: Any, **kwargs: Any) -> Any:
        if not self.erases_in_batches:
            return super().delete_view(request, *args, **kwargs)
        return self._delete_view(request, kwargs["object_id"], None)  # Without Django's transaction.

    def delete_queryset(self, request: Any, queryset: QuerySet[Any]) -> None:
        with nullcontext() if self.erases_in_batches else transaction.atomic():
            for row in list(queryset):
                self.delete_model(request, row)

    def change(self, actor: Member, row: Any) -> None:
        raise NotImplementedError

    def save_model(self, request: Any, obj: OrgOwned, form: Any, change: bool) -> None:
        actor = self.actor(request, obj)
        with scope(org=actor.org_id):
            self.change(actor, obj)
