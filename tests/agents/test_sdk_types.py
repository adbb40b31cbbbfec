"""Our requests fit the types of the official `openai` and `anthropic` packages, with no key to spare."""

import collections.abc
import importlib
import types
import typing

import pytest
from typing_extensions import get_type_hints, is_typeddict

from tests.fakes.model import call, offered, refusal, search

REQUEST_TYPES = {
    "chat": "openai.types.chat.completion_create_params.CompletionCreateParamsStreaming",
    "responses": "openai.types.responses.response_create_params.ResponseCreateParamsStreaming",
    "anthropic": "anthropic.types.message_create_params.MessageCreateParamsStreaming",
}
# DeepSeek's and OpenRouter's, which are sent only to a server that sent them.
ECHOED = {"reasoning_content", "reasoning_details"}


def fits(value, hint):
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin in (typing.Required, typing.NotRequired, typing.Annotated):
        return fits(value, arguments[0])
    if origin in (typing.Union, types.UnionType):
        return any(fits(value, each) for each in arguments)
    if origin is typing.Literal:
        return value in arguments
    if origin in (list, collections.abc.Iterable, collections.abc.Sequence):
        return isinstance(value, list) and all(fits(each, arguments[0]) for each in value)
    if not is_typeddict(hint):
        return isinstance(value, origin or hint)
    fields = get_type_hints(hint, include_extras=True)
    required = {name for name, field in fields.items() if typing.get_origin(field) is typing.Required}
    return (
        isinstance(value, dict)
        and required <= value.keys() - ECHOED <= fields.keys()
        and all(fits(value[name], fields[name]) for name in value.keys() - ECHOED)
    )


@pytest.mark.every_api
def test_every_kind_of_request_fits(member, model, settings, api):
    module, _, name = REQUEST_TYPES[api].rpartition(".")
    request_type = getattr(importlib.import_module(module), name)
    conversation = member.conversation()
    member.ask(conversation=conversation)
    settings.LLM_REASONING_EFFORT, model.allows_rebuild = "low", True
    model.will(["Let me look.", search(), search("rice")], refusal(400, "prompt is too long"))
    model.otherwise = lambda body: call("dance") if offered(body) else "Done."

    assert member.ask("And rice?", conversation)["status"] == "done"

    assert [body for body in model.bodies if not fits(body, request_type)] == []
    last = model.bodies[-1]
    for wrong in (last | {"made_up": 1}, last | {"tool_choice": "never"}, last | {"tools": [{"name": "x"}]}):
        assert not fits(wrong, request_type)
