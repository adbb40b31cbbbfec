"""Builds the REST API's OpenAPI schema. Imported at first use: the generator would slow start-up.

To document an endpoint, give its method an operation id and a docstring:

    @extend_schema("create_agent", responses={201: AgentSerializer, 403: "You are not an author."})
    def post(self, request: Request) -> Response:
        '''Create an agent.

        The first line is the summary. The rest, if any, is the description.
        '''

`request` and `responses` default to the view's `serializer_class`. A string in `responses` describes an
error. Leave out the errors that `Schema.common_errors` adds.
"""

import threading
from functools import cache
from typing import Any

from django.urls import include, path
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse
from rest_framework import serializers

from orgs.api import OrgAPIView, Pagination
from websearch.api import NoticeSerializer

API_DESCRIPTION = (
    "Requests and answers are JSON. Send `Authorization: Bearer TOKEN`: a token acts as one member of one "
    f"organization. A list gives {Pagination.page_size} `results` at a time, "
    "and the address of the `next` page."
)
TOKEN_SCHEME = {"type": "http", "scheme": "bearer", "description": "Make one under Account → API tokens."}
FIELD_ERRORS = {
    "type": "object",
    "description": "Messages by field, or under `non_field_errors`. A list's are by position. "
    "A body that cannot be read has only `detail`.",
    "additionalProperties": {
        "oneOf": [{"type": "array", "items": {"type": "string"}}, {"type": "object"}, {"type": "string"}]
    },
}
ERROR_BODIES = {"400": {"$ref": "#/components/schemas/FieldErrors"}, "429": NoticeSerializer}
# The one field that each of these responses may omit. All other response fields are always present.
OPTIONAL_RESPONSE_FIELDS = {"Conversation": "project", "Settings": "private_terms", "Found": "notices"}

# The generator keeps its state on shared objects.
_generator_lock = threading.Lock()


class ErrorSerializer(serializers.Serializer):
    detail = serializers.CharField()


class Schema(AutoSchema):
    def get_tags(self) -> list[str]:
        return [tag.replace("-", " ").title() for tag in super().get_tags()]

    def get_summary(self) -> str:
        return self.docstring().partition("\n")[0].removesuffix(".")

    def get_description(self) -> str:  # type: ignore[override]
        return " ".join(self.docstring().partition("\n")[2].split())

    def docstring(self) -> str:
        return getattr(self.view, self.method.lower()).__doc__ or ""

    def get_auth(self) -> list[Any]:
        return [{"token": []}]

    def get_override_parameters(self) -> list[Any]:
        about = "Seconds to wait, where waiting helps."
        return [OpenApiParameter("Retry-After", int, "header", description=about, response=[429, 503])]

    def common_errors(self) -> dict[str, str]:
        errors = {"401": "The token is missing, wrong or revoked."}
        if self._is_list_view():
            errors["400"] = "The cursor is not one that Citewell gave."
        if self._get_request_body():
            errors["400"] = "The input is not valid."
            errors["413"] = "The request is too large."
            errors["415"] = "The body's `Content-Type` is not supported."
        if "{" in self.path:
            errors["404"] = "It does not exist, or is not yours to see."
        return errors

    def _get_response_bodies(self, *args: Any) -> dict[str, Any]:
        common = {code: self._get_response_for_code(why, code) for code, why in self.common_errors().items()}
        return dict(sorted((common | super()._get_response_bodies(*args)).items()))

    def _get_response_for_code(self, serializer: Any, status_code: str, *args: Any, **kwargs: Any) -> Any:
        if isinstance(serializer, str):
            body = ERROR_BODIES.get(status_code, ErrorSerializer)
            serializer = OpenApiResponse(body, description=serializer)
        return super()._get_response_for_code(serializer, status_code, *args, **kwargs)


# The generator combines a view's own schema class with what `@extend_schema` says.
OrgAPIView.schema = Schema()


def document() -> dict[str, Any]:
    with _generator_lock:
        return _generate()


@cache
def _generate() -> dict[str, Any]:
    result = SchemaGenerator(patterns=[path("api/v1/", include("config.api_urls"))]).get_schema(public=True)
    result["info"] = {"title": "Citewell REST API", "version": "v1", "description": API_DESCRIPTION}
    for name, schema in result["components"]["schemas"].items():
        if not name.endswith("Request"):
            _adjust_response_schema(name, schema)
    result["components"]["schemas"]["FieldErrors"] = FIELD_ERRORS
    result["components"]["securitySchemes"] = {"token": TOKEN_SCHEME}
    return result


def _adjust_response_schema(name: str, schema: dict[str, Any]) -> None:
    """Marks fields as required and drops list limits: a serializer's rules apply only to requests."""
    schema["required"] = [
        field for field in schema["properties"] if field != OPTIONAL_RESPONSE_FIELDS.get(name)
    ]
    for field in schema["properties"].values():
        field.pop("maxItems", None)
