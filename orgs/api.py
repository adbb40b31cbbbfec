"""What every API view shares."""

from contextlib import ExitStack
from typing import Any, cast

from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django_scopes import scope
from rest_framework.generics import GenericAPIView
from rest_framework.pagination import CursorPagination
from rest_framework.request import Request
from rest_framework.response import Response

from orgs.models import Member


class Pages(CursorPagination):
    page_size = 100

    def get_ordering(self, request: Request, queryset: Any, view: Any) -> tuple[str, ...]:
        return (view.ordering,)

    def get_paginated_response(self, data: Any) -> Response:
        return Response({"results": data, "next": self.get_next_link()})


class OrgAPIView(GenericAPIView):
    """Runs as one member, inside their organization's scope."""

    member: Member
    pagination_class = Pages
    ordering = "created_at"

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        with ExitStack() as self.until_answered:
            return super().dispatch(request, *args, **kwargs)

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.member = cast(Member, request.auth)
        self.until_answered.enter_context(scope(org=self.member.org_id))

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        # Errors are JSON whatever the client accepts, also on an event stream.
        return super().perform_content_negotiation(request, force=True)

    def valid(self, serializer_class: Any = None) -> dict[str, Any]:
        """The request's checked fields."""
        serializer = (serializer_class or self.get_serializer_class())(
            data=self.request.data, partial=self.request.method == "PATCH"
        )
        serializer.is_valid(raise_exception=True)
        return serializer.validated_data

    def one(self, instance: object, status: int = 200) -> Response:
        return Response(self.get_serializer(instance).data, status=status)

    def many(self, queryset: Any) -> Response:
        page = self.paginate_queryset(queryset)
        return self.get_paginated_response(self.get_serializer(page, many=True).data)
