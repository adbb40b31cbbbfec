"""The widget's public endpoints. There is no cookie: a signed id in the X-Chat header names the chat."""

import json
from collections.abc import Callable
from functools import partial, wraps
from typing import Any
from uuid import UUID

from django.core import signing
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.urls import path, reverse
from django.utils import translation
from django.utils.translation import gettext
from django.views.decorators.cache import cache_control, never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST
from django_scopes import scope
from rest_framework.exceptions import Throttled

from conversations import access, actions
from conversations.engine.store import fail_if_abandoned
from conversations.models import Channel, Conversation, Reply
from conversations.streams import reply_stream
from core.errors import Busy, mark_busy
from core.headers import allow_framing
from gateways.models import Widget
from gateways.widget import actions as widget_actions
from gateways.widget.replies import as_html, events_for_visitor
from orgs.auth import View

MESSAGES_SHOWN = 100


def widget_view(view: Callable[..., HttpResponseBase]) -> View:
    @csrf_exempt
    @wraps(view)
    def with_widget(request: HttpRequest, widget_id: UUID, **kwargs: Any) -> HttpResponseBase:
        with scope(org=None):
            widget = widget_actions.find_published(widget_id)
        # Only the iframe may POST, so that another site cannot use up its visitors' message limits.
        if request.method == "POST" and request.headers.get("Sec-Fetch-Site", "same-origin") != "same-origin":
            return HttpResponse(status=403)
        with scope(org=widget.org_id), translation.override(widget.language):
            return view(request, widget, **kwargs)

    return with_widget


def _signer(widget: Widget) -> signing.Signer:
    return signing.Signer(salt=f"widget {widget.id}")


def _chat(request: HttpRequest, widget: Widget) -> Conversation | None:
    """None for a new visitor, and for one whose chat has been erased."""
    try:
        chat_id = _signer(widget).unsign(request.headers.get("X-Chat", ""))
        return Conversation.objects.filter(id=chat_id).first()
    except signing.BadSignature:
        return None


def _reply(widget: Widget, reply_id: UUID) -> Reply:
    chat = {"message__conversation__agent": widget.agent_id, "message__conversation__channel": Channel.WIDGET}
    return fail_if_abandoned(get_object_or_404(Reply, id=reply_id, **chat))


@cache_control(public=True, max_age=300)
@widget_view
def loader(request: HttpRequest, widget: Widget) -> HttpResponse:
    options = {
        "frame": reverse("widget", args=[widget.id]),
        "origins": widget.origins,
        "colour": widget.colour,
        "ink": widget.text_colour,
        "label": gettext("Chat with %(name)s") % {"name": widget.agent.name},
        "unavailable": gettext("This chat is not available."),
    }
    return render(
        request, "gateways/loader.js", {"options": json.dumps(options)}, "text/javascript; charset=utf-8"
    )


@never_cache
@widget_view
def frame(request: HttpRequest, widget: Widget) -> HttpResponseBase:
    context = {"widget": widget, "max_message": widget_actions.MAX_MESSAGE}
    return allow_framing(widget.origins, render(request, "gateways/widget.html", context))


@never_cache
@widget_view
def thread(request: HttpRequest, widget: Widget) -> HttpResponse:
    chat = _chat(request, widget)
    latest = access.with_replies(chat.messages.order_by("-created_at"))[:MESSAGES_SHOWN] if chat else []
    messages = access.with_abandoned_failed(list(latest)[::-1])
    return HttpResponse(as_html(widget, [(each.text, each.replies.all()) for each in messages]))


@require_POST
@widget_view
def send(request: HttpRequest, widget: Widget) -> HttpResponse:
    text, temporary = request.POST.get("text", ""), "temporary" in request.POST
    address = request.META.get("REMOTE_ADDR", "")
    try:
        reply = widget_actions.send_visitor_message(
            widget, _chat(request, widget), text, address=address, temporary=temporary
        )
    except ValidationError:
        detail = gettext("Write a message of up to %(limit)s characters.") % {
            "limit": widget_actions.MAX_MESSAGE
        }
        return JsonResponse({"detail": detail}, status=400)
    except Throttled:
        return JsonResponse({"detail": gettext("I can't take any more messages today.")}, status=429)
    except Busy:
        detail = gettext("I'm busy right now. Please try again in a moment.")
        response = JsonResponse({"detail": detail}, status=503)
        mark_busy(response)
        return response
    chat, html = str(reply.message.conversation_id), as_html(widget, [(reply.message.text, [reply])])
    return JsonResponse({"chat": _signer(widget).sign(chat), "reply": reply.id, "html": html}, status=202)


@widget_view
def events(request: HttpRequest, widget: Widget, id: UUID) -> HttpResponseBase:
    return reply_stream(request, partial(events_for_visitor, widget), _reply(widget, id))


@require_POST
@widget_view
def stop(request: HttpRequest, widget: Widget, id: UUID) -> HttpResponse:
    actions.stop_reply(_reply(widget, id))
    return HttpResponse(status=204)


@require_POST
@widget_view
def rate(request: HttpRequest, widget: Widget, id: UUID) -> HttpResponse:
    if request.POST.get("rating") not in ("1", "0", "-1"):
        return JsonResponse({"detail": "A rating is 1, 0 or -1."}, status=400)
    Reply.objects.filter(id=_reply(widget, id).id).update(rating=int(request.POST["rating"]))
    return HttpResponse(status=204)


urlpatterns = [
    path("", frame, name="widget"),
    path("loader.js", loader, name="widget_loader"),
    path("thread/", thread),
    path("send/", send),
    path("replies/<uuid:id>/events/", events),
    path("replies/<uuid:id>/stop/", stop),
    path("replies/<uuid:id>/rate/", rate),
]
