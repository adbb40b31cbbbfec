"""OpenAI's Responses API, with nothing stored at OpenAI."""

import hashlib
import json

from agents.llm.base import Json, ModelTurn, Prompt, TokenUsage, ToolCall, ToolResult, Turn
from agents.llm.endpoint import Endpoint
from agents.llm.errors import Cause, ModelError, server_error
from agents.llm.formats.base import WireFormat, token_count


class OpenAIResponses(WireFormat):
    path = "/responses"

    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint)
        self._items: list[Json] = []
        self._has_text = False
        self._separator = ""

    def body(self, prompt: Prompt) -> Json:
        prefix = prompt.system + prompt.turns[0].text
        body: Json = {
            "model": self.endpoint.model,
            "instructions": prompt.system,
            "input": [item for turn in prompt.alternating_turns() for item in _items(turn)],
            "stream": True,
            "store": False,
            "include": ["reasoning.encrypted_content"],
            # OpenAI routes requests with the same key to the server that has their prefix cached.
            "prompt_cache_key": hashlib.sha256(prefix.encode(errors="replace")).hexdigest()[:32],
        }
        if prompt.tools:
            # `strict` defaults to true, which makes the model fill in every optional argument.
            body["tools"] = [{"type": "function", **tool.as_json(), "strict": False} for tool in prompt.tools]
            if not prompt.may_call_tools:
                body["tool_choice"] = "none"
        if self.endpoint.reasoning_effort:
            body["reasoning"] = {"effort": self.endpoint.reasoning_effort}
        return body

    def read_event(self, event: Json) -> str:
        match event.get("type"):
            case "response.output_text.delta":
                text, self._separator = self._separator + event["delta"], ""
                self._has_text, self.is_thinking = True, False
                return text
            case "response.refusal.delta":
                self.refusal += event["delta"]
            case "response.output_item.added":
                self.is_thinking = event["item"]["type"] == "reasoning"
                if self._has_text and event["item"]["type"] == "message":
                    self._separator = "\n\n"
            case "response.output_item.done":
                self._add_item(event["item"])
            case "response.completed" | "response.incomplete" | "response.failed":
                self._read_end(event["response"], event["type"])
        return ""

    def raw_turn(self) -> list[Json]:
        items = list(self._items)
        while items[-1]["type"] == "reasoning":  # The API rejects reasoning that no item follows.
            items.pop()
        # The server would look up a reasoning item that has only an id, and fail because `store` is off.
        reasoning = [item for item in items if item["type"] == "reasoning"]
        has_content = all(item.get("encrypted_content") or item.get("content") for item in reasoning)
        return items if has_content else []

    def _add_item(self, item: Json) -> None:
        item = {key: value for key, value in item.items() if value is not None}
        if item["type"] == "function_call":
            call = self.add_call(ToolCall(str(item["call_id"]), str(item["name"]), item.get("arguments", "")))
            item["arguments"] = call.valid_arguments()
        self._items.append(item)

    def _read_end(self, response: Json, event_type: str) -> None:
        self.is_complete = self.is_closed = True
        self.is_cut_short = event_type == "response.incomplete"
        if usage := response.get("usage"):
            self.usage = TokenUsage(
                input_tokens=token_count(usage, "input_tokens"),
                cached_tokens=token_count(usage, "input_tokens_details", "cached_tokens"),
                cache_write_tokens=token_count(usage, "input_tokens_details", "cache_write_tokens"),
                output_tokens=token_count(usage, "output_tokens"),
            )
        if event_type == "response.failed":
            raise server_error(json.dumps({"error": response.get("error")}))
        if (response.get("incomplete_details") or {}).get("reason") == "content_filter":
            raise ModelError(Cause.CONTENT_FILTER)


def _items(turn: Turn) -> list[Json]:
    if isinstance(turn, ToolResult):
        return [{"type": "function_call_output", "call_id": turn.call_id, "output": turn.text}]
    if not isinstance(turn, ModelTurn):
        return [{"type": "message", "role": "user", "content": turn.text}]
    if turn.raw and not turn.prefix_changed:
        return list(turn.raw)
    # Omit the item ids: with them, the API requires the reasoning that preceded each item.
    messages = [{"type": "message", "role": "assistant", "content": turn.text}] if turn.text else []
    return messages + [
        {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.valid_arguments()}
        for call in turn.calls
    ]
