"""Error responses that no view wrote: a page for a browser, and JSON for a program."""

import logging
import sys
from http import HTTPStatus
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.http.response import HttpResponseBase
from django.template.loader import render_to_string
from django.views import defaults

from config.server.outages import is_outage

log = logging.getLogger(__name__)

API_PREFIX, OPENAI_PREFIX = "/api/", "/v1/"
DETAILS = {
    400: "Citewell could not read this request. If the address is new, the operator has to set SITE_URL.",
    500: "Something went wrong in Citewell.",
    503: "Citewell cannot read or save data right now. Try again in a moment.",
}


def json_error(path: str, status: int, detail: str = "") -> HttpResponse:
    detail = detail or DETAILS.get(status) or f"{HTTPStatus(status).phrase}."
    if not path.startswith(OPENAI_PREFIX):
        return JsonResponse({"detail": detail}, status=status)
    kind = "server_error" if status >= 500 else "invalid_request_error"
    error = {"message": detail, "type": kind, "param": None, "code": None}
    return JsonResponse({"error": error}, status=status)


def ensure_json(path: str, response: HttpResponseBase) -> None:
    """Replaces the body of an API error that Django or a middleware wrote as HTML."""
    is_json = response.get("Content-Type", "").startswith("application/json")
    if response.status_code >= 400 and _is_api(path) and not is_json and isinstance(response, HttpResponse):
        response.content = json_error(path, response.status_code).content
        response["Content-Type"] = "application/json"
        response["Content-Length"] = len(response.content)


def failure(path: str, error: BaseException | None, *, as_page: bool = False) -> HttpResponse:
    """A 503 if the database or the disk failed, and otherwise a 500."""
    status = 503 if is_outage(error) else 500
    if as_page:
        # Without the request, because its context processors need the database.
        response = HttpResponse(render_to_string(f"{status}.html"), status=status)
    else:
        response = json_error(path, status)
    if status == 503:
        response["Retry-After"] = "5"
    return response


def failure_for(request: HttpRequest, error: BaseException | None) -> HttpResponse:
    # The pages' scripts do not ask for HTML, and show `detail`.
    as_page = "text/html" in request.headers.get("Accept", "") and not _is_api(request.path)
    return failure(request.path, error, as_page=as_page)


def server_error(request: HttpRequest) -> HttpResponse:
    return failure_for(request, sys.exception())


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    # Django reports a session that could not be saved as a bad request.
    if is_outage(exception):
        return failure_for(request, exception)
    return defaults.bad_request(request, exception)


def _is_api(path: str) -> bool:
    return path.startswith((API_PREFIX, OPENAI_PREFIX))


def answering_failures(app: Any) -> Any:
    """Gives an ASGI application that is served beside Django the same 500 and 503."""

    async def guarded(scope: Any, receive: Any, send: Any) -> None:
        has_started = False

        async def send_and_note(message: Any) -> None:
            nonlocal has_started
            has_started = True
            await send(message)

        try:
            await app(scope, receive, send_and_note)
        except Exception as error:
            if has_started:
                raise
            log.exception("A request failed.")
            response = failure(scope["path"], error)
            headers = [(name.encode(), value.encode()) for name, value in response.items()]
            await send({"type": "http.response.start", "status": response.status_code, "headers": headers})
            await send({"type": "http.response.body", "body": response.content})

    return guarded
