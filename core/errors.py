"""Turns the Django exceptions that actions raise into API error responses."""

from typing import Any

from django.core import exceptions as django
from django.http.response import HttpResponseBase
from rest_framework import exceptions
from rest_framework.response import Response
from rest_framework.serializers import as_serializer_error
from rest_framework.views import exception_handler


class Conflict(exceptions.APIException):
    status_code = 409


class Busy(exceptions.APIException):
    """Raise it before anything is stored or counted: the server waits and then replays the request."""

    status_code = 503
    default_detail = "Citewell is very busy, so your message was not sent. Try again in a moment."


def mark_busy(response: HttpResponseBase) -> None:
    """Marks the request as safe to replay. Use it only on the response to a `Busy` error."""
    response["Retry-After"] = "5"
    response.is_busy = True  # type: ignore[attr-defined]


def is_busy(response: HttpResponseBase) -> bool:
    return getattr(response, "is_busy", False)


def to_response(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, django.ValidationError):
        error = exceptions.ValidationError(as_serializer_error(error))
    elif isinstance(error, RecursionError):
        error = exceptions.ParseError("The JSON is nested too deeply.")
    elif isinstance(error, django.RequestDataTooBig):
        return Response({"detail": "The request is too large."}, status=413)
    response = exception_handler(error, context)
    if response and isinstance(error, exceptions.Throttled):
        response.data["code"] = "rate_limited"
    if response and isinstance(error, Busy):
        mark_busy(response)
    return response
