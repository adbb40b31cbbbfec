"""`/v1/models` and `/v1/chat/completions`: the OpenAI-compatible API, in which each agent is a model."""

import json
from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager
from typing import Any

from django.http import Http404, HttpResponse, JsonResponse
from django.http.response import HttpResponseBase
from django.urls import path, re_path
from django.views.decorators.csrf import csrf_exempt
from rest_framework.exceptions import ParseError, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from agents.llm.base import Json
from agents.models import Agent
from conversations import actions
from conversations.engine.context import MessageContext
from conversations.engine.follow import follow
from conversations.engine.markers import stored_markers
from conversations.engine.runner import runner
from conversations.export.markdown import source_list
from conversations.models import Channel, Conversation, Message, Reply, Status
from core.deferred import DeferredResponse
from core.errors import to_response
from core.streams import KEEP_ALIVE, event_stream
from core.text import storable
from core.threads import compute
from orgs.access import Access
from orgs.api import OrgAPIView
from orgs.auth import access_of

MAX_HISTORY = 1000
MAX_CHARACTERS = 500_000
ROLES = ("system", "developer", "user", "assistant", "tool", "function")
ERRORS = {
    401: ("authentication_error", "invalid_api_key"),
    403: ("permission_error", None),
    404: ("invalid_request_error", "model_not_found"),
    429: ("rate_limit_error", "rate_limit_exceeded"),
    502: ("server_error", "model_error"),
    503: ("server_error", "busy"),
}


def _error(status: int, message: str, param: str | None = None) -> Json:
    kind, code = ERRORS.get(status, ("invalid_request_error", None))
    return {"error": {"message": message, "type": kind, "param": param, "code": code}}


def _in_openai_shape(error: Exception, context: dict[str, Any]) -> Response | None:
    if response := to_response(error, context):
        field, detail = next(iter(response.data.items()))
        message = " ".join(detail) if isinstance(detail, list) else str(detail)
        param = {"detail": None, "text": "messages"}.get(field, field)
        response.data = _error(response.status_code, message, param)
    return response


class OpenAIView(OrgAPIView):
    def get_exception_handler(self) -> Any:
        return _in_openai_shape

    def agent(self, handle: object) -> Agent:
        if not isinstance(handle, str):
            raise ValidationError({"model": "`model` is required: an agent's handle, such as researcher."})
        if agent := Agent.active().filter(handle=storable(handle).removeprefix("@").lower()).first():
            return agent
        raise Http404(f"There is no agent {storable(handle)[:50]!r}. /v1/models lists them.")


class ModelsView(OpenAIView):
    def get(self, request: Request, handle: str = "") -> Response:
        if handle:
            return Response(_model(self.agent(handle)))
        agents = Agent.active().only("handle", "created_at")
        return Response({"object": "list", "data": [_model(agent) for agent in agents]})


def _model(agent: Agent) -> Json:
    return {
        "id": agent.handle,
        "object": "model",
        "created": int(agent.created_at.timestamp()),
        "owned_by": "citewell",
    }


class CompletionsView(OpenAIView):
    def post(self, request: Request) -> HttpResponseBase:
        if not isinstance(body := request.data, dict):
            raise ParseError("The body is a JSON object with `model` and `messages`.")
        agent = self.agent(body.get("model"))
        _check_options(body)
        *history, question = _messages(body.get("messages"))
        text = actions.valid_text(question["content"])

        def new_message() -> Message:
            # The client keeps the history, so this conversation is only needed while the reply is written.
            conversation = Conversation.objects.create(
                org_id=agent.org_id, owner=self.member, channel=Channel.API, agent=agent, temporary=True
            )
            return Message(org_id=agent.org_id, conversation=conversation, author=self.member, text=text)

        context = MessageContext(agent.org_id, self.member, client_history=history)
        _, [reply] = actions.start_replies(context, [agent], new_message)
        allowed = access_of(request, self.member)
        if not body.get("stream"):
            return DeferredResponse(lambda: _completion(reply, allowed), cancel_on_disconnect=True)
        options = body.get("stream_options")
        with_usage = isinstance(options, dict) and options.get("include_usage") is True
        return event_stream(allowed.guard(_chunks(reply, with_usage=with_usage)))


def _check_options(body: Json) -> None:
    """Rejects unsupported options that a client would rely on. Others, like `temperature`, are ignored."""
    for name, supported, why in (
        ("stream", (True, False), "`stream` is true or false."),
        ("n", (1,), "An agent gives one answer, so `n` can only be 1."),
        (
            "response_format",
            ({"type": "text"},),
            "An agent answers in Markdown, so it takes no other format.",
        ),
        ("tool_choice", ("auto", "none"), "An agent calls its own tools, never the client's."),
    ):
        if body.get(name) not in (None, *supported):
            raise ValidationError({name: why})


def _messages(given: object) -> list[Json]:
    if not (
        isinstance(given, list) and 0 < len(given) <= MAX_HISTORY and all(isinstance(m, dict) for m in given)
    ):
        raise ValidationError({"messages": f"`messages` is a list of 1 to {MAX_HISTORY:,} messages."})
    if given[-1].get("role") != "user":
        raise ValidationError({"messages": "The last message has to be the user's."})
    if any(message.get("role") not in ROLES for message in given):
        raise ValidationError({"messages": f"Each message needs a `role`: {', '.join(ROLES)}."})
    messages = [{"role": message["role"], "content": _text(message.get("content"))} for message in given]
    if sum(len(message["content"]) for message in messages) > MAX_CHARACTERS:
        raise ValidationError({"messages": f"The messages can have {MAX_CHARACTERS:,} characters in all."})
    return messages


def _text(content: object) -> str:
    if content is None or isinstance(content, str):
        return storable(content or "")
    if isinstance(content, list) and all(
        isinstance(p, dict) and isinstance(p.get("text"), str) for p in content
    ):
        return storable("\n".join(part["text"] for part in content))
    raise ValidationError({"messages": "An agent reads only text: no images, audio or files."})


def _envelope(reply: Reply, kind: str, choice: Json) -> Json:
    head = {"id": f"chatcmpl-{reply.id}", "object": kind, "created": int(reply.created_at.timestamp())}
    return head | {"model": reply.handle, "choices": [{"index": 0, **choice}]}


def _annotations(done: Json) -> list[Json]:
    """One annotation per marker. The nth is for source n, as Open WebUI assumes, and repeats come last."""
    urls, first, repeated = _distinct_urls(done), dict[int, Json](), []
    for marker, number in stored_markers(done["text"]) if urls else ():
        if number <= len(urls):
            start, end = marker.span("marker")  # in code points
            citation = {"url": urls[number - 1], "title": done["sources"][number - 1]["title"]}
            citation |= {"start_index": start, "end_index": end}
            if number in first:
                repeated.append(citation)
            else:
                first[number] = citation
    citations = [first[number] for number in sorted(first)] + repeated
    return [{"type": "url_citation", "url_citation": citation} for citation in citations]


def _distinct_urls(done: Json) -> list[str]:
    """A unique URL per source, as clients key on it. Knowledge may have no URL, or a web result's."""
    urls: list[str] = []
    for source in done["sources"]:
        url = source["url"] or f"urn:citewell:knowledge:{done['id']}:{source['number']}"
        urls.append(f"{url.partition('#')[0]}#source-{source['number']}" if url in urls else url)
    return urls


def _footer(done: Json) -> str:
    """The notices and sources as text to append, because many clients show only the content."""
    parts = [f"> {notice['detail']}" for notice in done["notices"] if notice["detail"] != done["text"]]
    parts += ["Sources:", source_list(done["sources"])] if done["sources"] else []
    text = "".join(f"\n\n{part}" for part in parts)
    return text if done["text"] else text.lstrip()


def _usage(done: Json) -> Json:
    usage = done["usage"]
    return {
        "prompt_tokens": usage["input_tokens"],
        "completion_tokens": usage["output_tokens"],
        "total_tokens": usage["input_tokens"] + usage["output_tokens"],
        "prompt_tokens_details": {"cached_tokens": usage["cached_tokens"]},
    }


def _extras(done: Json) -> Json:
    """Extra fields for what OpenAI's format cannot express, such as a source without a URL."""
    return {name: done[name] for name in ("sources", "notices")}


def _failure(done: Json) -> Json | None:
    if done["status"] != Status.FAILED:
        return None
    failure = _error(502, done["notices"][-1]["detail"] if done["notices"] else "The reply failed.")
    if _is_out_of_tokens(done):
        failure["error"] |= {"type": "insufficient_quota", "code": "token_limit"}
    return failure


def _is_out_of_tokens(done: Json) -> bool:
    return any(notice["code"] == "token_limit" for notice in done["notices"])


@contextmanager
def _stopped_if_abandoned(reply: Reply) -> Iterator[None]:
    try:
        yield
    except BaseException:
        runner.stop(reply.id)  # The client has gone, and this API cannot resume a reply.
        raise


async def _completion(reply: Reply, allowed: Access) -> HttpResponse:
    with _stopped_if_abandoned(reply):
        done = [event async for batch in follow(reply) for event in batch][-1].data
    if not await allowed.holds():
        return JsonResponse(_error(401, "This token has been revoked."), status=401)
    if failure := _failure(done):
        # OpenAI's SDK would retry automatically, and each attempt may use up searches.
        return JsonResponse(
            failure, status=429 if _is_out_of_tokens(done) else 502, headers={"x-should-retry": "false"}
        )
    message = {
        "role": "assistant",
        "content": done["text"] + _footer(done),
        "annotations": await compute(reply.org_id, len(done["text"]), _annotations, done),
    }
    completion = _envelope(reply, "chat.completion", {"message": message, "finish_reason": "stop"})
    return JsonResponse(completion | _extras(done) | {"usage": _usage(done)})


async def _chunks(reply: Reply, *, with_usage: bool) -> AsyncGenerator[bytes]:
    def chunk(delta: Json, finish_reason: str | None = None, **extras: Any) -> bytes:
        choice = {"delta": delta, "finish_reason": finish_reason}
        return _sse_event(_envelope(reply, "chat.completion.chunk", choice) | extras)

    with _stopped_if_abandoned(reply):
        yield chunk({"role": "assistant", "content": ""})
        async for batch in follow(reply):
            if text := "".join(event.data["text"] for event in batch if event.kind == "delta"):
                yield chunk({"content": text})
            if not batch:
                yield KEEP_ALIVE
    done = batch[-1].data
    if failure := _failure(done):
        yield _sse_event(failure)
        return
    last = chunk(
        {
            "content": _footer(done),
            "annotations": await compute(reply.org_id, len(done["text"]), _annotations, done),
        }
    )
    last += chunk({}, "stop", **_extras(done))
    if with_usage:
        last += chunk({}, choices=[], usage=_usage(done))
    yield last + b"data: [DONE]\n\n"


def _sse_event(data: Json) -> bytes:
    return f"data: {json.dumps(data)}\n\n".encode()


@csrf_exempt
def _unknown(request: Any) -> HttpResponse:
    error = _error(400, "Citewell has /v1/chat/completions and /v1/models, and no other path of OpenAI's.")
    return JsonResponse(error, status=404)


urlpatterns = [
    re_path(r"^chat/completions/?$", CompletionsView.as_view()),
    re_path(r"^models/?$", ModelsView.as_view()),
    path("models/<path:handle>", ModelsView.as_view()),
    re_path(r"", _unknown),
]
