"""What every API view shares."""

from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from typing import Any, cast

from django.core.exceptions import ValidationError
from django.db import DataError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.http.response import HttpResponseBase
from django_scopes import scope
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.generics import GenericAPIView
from rest_framework.pagination import CursorPagination
from rest_framework.request import Request
from rest_framework.response import Response

from core.deferred import DeferredResponse
from core.errors import to_response
from core.threads import in_org
from orgs.models import Member

# For `@extend_schema(responses={403: ...})`.
NOT_ADMIN = "You are not an org admin."
NOT_AUTHOR = "You are neither an author nor an org admin."


class Pagination(CursorPagination):
    page_size = 100
    cursor_query_description = "Set in the address that `next` gives."

    def paginate_queryset(self, queryset: Any, request: Request, view: Any = None) -> list[Any] | None:
        try:
            return super().paginate_queryset(queryset, request, view)
        except (NotFound, ValidationError, DataError, OverflowError):
            # A cursor holds a value for the database to compare, and a client can put anything there.
            if self.cursor_query_param not in request.query_params:
                raise
            raise ValidationError({"cursor": "This is not a cursor. Use the address in `next`."}) from None

    def get_ordering(self, request: Request, queryset: Any, view: Any) -> tuple[str, ...]:
        return (view.ordering,)

    def get_paginated_response(self, data: Any) -> Response:
        return Response({"results": data, "next": self.get_next_link()})

    def get_paginated_response_schema(self, schema: Any) -> dict[str, Any]:
        address = {"type": "string", "format": "uri", "nullable": True}
        return {"type": "object", "properties": {"results": schema, "next": address}}


class OrgAPIView(GenericAPIView):
    """Runs as one member, inside their organization's scope. config/openapi.py says how to document one."""

    member: Member
    pagination_class = Pagination
    # DRF's answer to OPTIONS looks up the row by a queryset, which these views do not have.
    metadata_class = None
    ordering = "created_at"

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        with ExitStack() as self.exit_stack:
            return super().dispatch(request, *args, **kwargs)

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.member = cast(Member, request.auth)
        self.exit_stack.enter_context(scope(org=self.member.org_id))

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        # Errors are JSON whatever the client accepts, also on an event stream.
        return super().perform_content_negotiation(request, force=True)

    def validated_data(self, serializer_class: Any = None) -> dict[str, Any]:
        """Validates the request body and returns its fields."""
        serializer = (serializer_class or self.get_serializer_class())(
            data=self.request.data, partial=self.request.method == "PATCH"
        )
        serializer.is_valid(raise_exception=True)
        return serializer.validated_data

    def respond_with(self, instance: object, status: int = 200) -> Response:
        return Response(self.get_serializer(instance).data, status=status)

    def respond_later(self, work: Callable[[], Awaitable[object]], status: int = 200) -> DeferredResponse:
        """Like `respond_with`, for an action that waits for the network."""

        async def answer() -> HttpResponse:
            try:
                response = await in_org(self.member.org_id, self.respond_with, await work(), status)
            except Exception as error:
                if (error_response := to_response(error, {})) is None:
                    raise
                response = error_response
            return JsonResponse(response.data, status=response.status_code)

        return DeferredResponse(answer)

    def respond_with_page(self, queryset: Any) -> Response:
        page = self.paginate_queryset(queryset)
        return self.get_paginated_response(self.get_serializer(page, many=True).data)


class NamesField(serializers.ListField):
    """Related rows, given and shown by name."""

    child = serializers.CharField(max_length=254)

    def __init__(self, key: str, **kwargs: Any) -> None:
        self.key = key
        super().__init__(**{"required": False, "max_length": 2000, **kwargs})

    def to_representation(self, rows: Any) -> list[str]:
        return [getattr(row, self.key) for row in rows.all()]
