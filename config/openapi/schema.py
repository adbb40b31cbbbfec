"""Builds the OpenAPI document from the views, their serializers and the table of operations."""

import threading
from functools import cache
from typing import Any

from django.urls import include, path
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse
from rest_framework import serializers

from config.openapi.operations import EVENTS, SEARCHING, SECTIONS, Operation
from orgs.api import Pages
from websearch.api import NoticeSerializer

PREFIX = "/api/v1/"
ABOUT = (
    "Requests and answers are JSON. Send `Authorization: Bearer TOKEN`: a token acts as one member of one "
    f"organization. A list gives {Pages.page_size} `results` at a time, and the address of the `next` page."
)
TOKEN = {"type": "http", "scheme": "bearer", "description": "Make one under Account → API tokens."}
FIELD_ERRORS = {
    "type": "object",
    "description": "Messages by field, or under `non_field_errors`. A list's are by position. "
    "A body that cannot be read has only `detail`.",
    "additionalProperties": {
        "oneOf": [{"type": "array", "items": {"type": "string"}}, {"type": "object"}, {"type": "string"}]
    },
}
# An answer has all its other fields.
MAY_BE_ABSENT = {"Conversation": "project", "Settings": "private_terms", "Found": "notices"}

# The generator keeps its state on shared objects.
_generating = threading.Lock()


class ErrorSerializer(serializers.Serializer):
    detail = serializers.CharField()


class EventSerializer(serializers.Serializer):
    """One server-sent event. More kinds may be added."""

    id = serializers.CharField(help_text="Send it as `Last-Event-ID` to resume.")
    event = serializers.CharField(help_text="`delta`, `step`, `source`, `notice`, `block` or `done`.")
    data = serializers.CharField(help_text="JSON.")  # type: ignore[assignment]


class FromTable(AutoSchema):
    @property
    def line(self) -> tuple[str, Operation]:
        key = f"{self.method} {self.path.removeprefix(PREFIX)}"
        for section, operations in SECTIONS.items():
            if key in operations:
                return section, operations[key]
        raise LookupError(f"Add a line for {key!r} to config/openapi/operations.py.")

    @property
    def operation(self) -> Operation:
        return self.line[1]

    def get_tags(self) -> list[str]:
        return [self.line[0]]

    def get_operation_id(self) -> str:
        return self.operation.id

    def get_summary(self) -> str:
        return self.operation.summary

    def get_description(self) -> str:  # type: ignore[override]
        return self.operation.about

    def get_auth(self) -> list[Any]:
        return [{"token": []}]

    def get_request_serializer(self) -> Any:
        return self.operation.takes

    def get_override_parameters(self) -> list[Any]:
        parameters = []
        if self.operation.gives == EVENTS:
            about = "Resumes after that event."
            parameters.append(OpenApiParameter("Last-Event-ID", str, "header", description=about))
        if waits := [status for status in (429, 503) if status in self.operation.errors]:
            about = "Seconds to wait, where waiting helps."
            parameters.append(
                OpenApiParameter("Retry-After", int, "header", description=about, response=waits)
            )
        return parameters

    def get_response_serializers(self) -> Any:
        status, gives = self.operation.status, self.operation.gives
        answers: dict[Any, Any] = {status: gives[0](many=True) if isinstance(gives, list) else gives}
        if isinstance(gives, str):
            answers = {(status, gives): EventSerializer if gives == EVENTS else OpenApiTypes.STR}
        for status, why in sorted(self._errors().items()):
            answers[status] = OpenApiResponse(self._error_body(status), why)
        return answers

    def _errors(self) -> dict[int, str]:
        errors = {401: "The token is missing, wrong or revoked."}
        if isinstance(self.operation.gives, list):
            errors[400] = "The cursor is not one that Citewell gave."
        if self.operation.takes:
            errors[400] = "The input is not valid."
            errors[413] = "The request is too large."
            errors[415] = "The body's `Content-Type` is not supported."
        if "{" in self.path:
            errors[404] = "It does not exist, or is not yours to see."
        return errors | self.operation.errors

    def _error_body(self, status: int) -> Any:
        if status == 400:
            return {"$ref": "#/components/schemas/FieldErrors"}
        has_code = status == 429 or (self.operation.errors is SEARCHING and status in SEARCHING)
        return NoticeSerializer if has_code else ErrorSerializer


def document() -> dict[str, Any]:
    with _generating:
        return _generated()


@cache
def _generated() -> dict[str, Any]:
    routes = [path(PREFIX.lstrip("/"), include("config.api_urls"))]
    result = SchemaGenerator(patterns=routes).get_schema(public=True)
    result["info"] = {"title": "Citewell REST API", "version": "v1", "description": ABOUT}
    result["tags"] = [{"name": section} for section in SECTIONS]
    for name, shape in result["components"]["schemas"].items():
        if not name.endswith("Request"):
            _as_answer(name, shape)
    result["components"]["schemas"]["FieldErrors"] = FIELD_ERRORS
    result["components"]["securitySchemes"] = {"token": TOKEN}
    return result


def _as_answer(name: str, shape: dict[str, Any]) -> None:
    """A serializer says what a request may leave out and how long its lists may be. Neither binds answers."""
    shape["required"] = [field for field in shape["properties"] if field != MAY_BE_ABSENT.get(name)]
    for field in shape["properties"].values():
        field.pop("maxItems", None)
