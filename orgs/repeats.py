"""Answers a repeated request with the first one's response, so that no view acts twice.

A form is repeated if it is sent again with the same values from the same rendering of its page, which the
CSRF token identifies: Django masks it anew for each. A script or a program sends an Idempotency-Key header.
"""

import hashlib
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig
from django.db import IntegrityError, transaction
from django.db.models import Q
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.http.response import HttpResponseBase
from django.middleware.csrf import CSRF_TOKEN_LENGTH
from django.shortcuts import render
from django.utils import timezone
from django.utils.deprecation import MiddlewareMixin

from core.deferred import DeferredResponse
from core.errors import mark_busy
from core.forms import is_refusal
from core.threads import in_org
from orgs.auth import member_for_token
from orgs.models import Receipt
from orgs.receipts import KEPT_FOR, Ticket

KEY_HEADER = "Idempotency-Key"
# After this long, a first request that has left no outcome counts as lost.
LONGEST_REQUEST = timedelta(minutes=2)
SAVED_BY_HTMX = ("HX-Redirect", "HX-Refresh", "X-Saved")
REPLAYED_HEADERS = ("Content-Type", "Location", *SAVED_BY_HTMX)


class AnswerRepeats:
    """Goes outside the middleware that sets cookies."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: Any) -> HttpResponseBase:
        request.ticket, request.has_receipt = _ticket_for(request), False
        # This comes before the CSRF check, which a repeat fails if the first request signed someone in.
        if request.ticket and (outcome := request.ticket.outcome()):
            return _replay(request, outcome)

        response = self.get_response(request)
        if request.has_receipt:
            _settle_when_finished(request, response)
        return response


class ClaimRequest(MiddlewareMixin):
    """Goes after the CSRF check, so that a forged request stores nothing."""

    def process_view(self, request: Any, *view: Any) -> HttpResponseBase | None:
        if not request.ticket:
            return None
        request.has_receipt = _claim(request.ticket)
        return None if request.has_receipt else _still_at_work(request)


def _ticket_for(request: HttpRequest) -> Ticket | None:
    if request.method != "POST":
        return None
    path, authorization = request.get_full_path(), request.headers.get("Authorization")
    if given := request.headers.get(KEY_HEADER):
        if authorization and not member_for_token(authorization):
            return None
        sender = authorization or request.COOKIES.get(settings.SESSION_COOKIE_NAME)
        try:
            is_upload = request.content_type == "multipart/form-data"
            return Ticket(path, sender, given, _form_values(request) if is_upload else request.body)
        except RequestDataTooBig:
            return None  # The view refuses it.
    if authorization or len(request.POST.get("csrfmiddlewaretoken", "")) != CSRF_TOKEN_LENGTH:
        return None
    return Ticket(path, _form_values(request))


def _form_values(request: HttpRequest) -> list[object]:
    values: list[object] = [request.POST.urlencode()]
    for _, uploads in request.FILES.lists():
        for file in uploads:
            values += [file.name, hashlib.sha256(file.read()).digest()]
            file.seek(0)
    return values


def _claim(ticket: Ticket) -> bool:
    now = timezone.now()
    try:
        with transaction.atomic():
            Receipt.objects.create(key=ticket.key)
    except IntegrityError:
        is_free = Q(sealed="", created_at__lt=now - LONGEST_REQUEST) | Q(created_at__lte=now - KEPT_FOR)
        return bool(ticket.receipt.filter(is_free).update(sealed="", created_at=now))
    return True


def _still_at_work(request: HttpRequest) -> HttpResponse:
    if KEY_HEADER in request.headers:
        response: HttpResponse = JsonResponse({"detail": "That is still being done. Try again."}, status=503)
    else:
        response = render(request, "still_saving.html", status=503)
    mark_busy(response)
    return response


def _settle_when_finished(request: Any, response: HttpResponseBase) -> None:
    if not isinstance(response, DeferredResponse):
        return _settle(request, response)
    answer = response.answer

    async def answer_and_settle() -> HttpResponse:
        finished = None
        try:
            return (finished := await answer())
        finally:
            await in_org(None, _settle, request, finished)

    response.answer = answer_and_settle


def _settle(request: Any, response: Any) -> None:
    """Keeps the response of a request that did its work. Any other may be sent again."""
    if response is None or not _did_its_work(request, response):
        request.ticket.receipt.delete()
        return
    outcome = {
        "status": response.status_code,
        "headers": {name: response[name] for name in REPLAYED_HEADERS if name in response},
        "content": response.content.decode(),
        "cookies": [cookie.OutputString() for cookie in response.cookies.values()],
        "browser": request.COOKIES.get(settings.CSRF_COOKIE_NAME),
    }
    request.ticket.receipt.update(sealed=request.ticket.seal(outcome))
    if KEY_HEADER not in request.headers:
        # Tells the page's script that it can forget the form's draft.
        response.set_cookie("saved_form", request.POST["csrfmiddlewaretoken"][:16], samesite="Lax")


def _did_its_work(request: Any, response: HttpResponseBase) -> bool:
    if KEY_HEADER in request.headers:
        # Not a 200: it has made nothing, and may hold search results, which are never stored.
        return response.status_code in (201, 202, 204)
    leads_on = response.status_code == 302 or any(name in response for name in SAVED_BY_HTMX)
    return leads_on and not is_refusal(response)


def _replay(request: HttpRequest, outcome: dict[str, Any]) -> HttpResponse:
    response = HttpResponse(outcome["content"], status=outcome["status"], headers=outcome["headers"])
    # Only to the same browser: otherwise another site could sign its visitors in to an account of its own.
    if outcome["browser"] == request.COOKIES.get(settings.CSRF_COOKIE_NAME):
        for cookie in outcome["cookies"]:
            response.cookies.load(cookie)
    return response
