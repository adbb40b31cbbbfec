"""Anthropic's Messages API."""

import json
from itertools import groupby

from agents.llm.base import Json, ModelTurn, Prompt, TokenUsage, ToolCall, ToolResult, Turn
from agents.llm.endpoint import Endpoint
from agents.llm.errors import Cause, ModelError
from agents.llm.formats.base import WireFormat, token_count

# The version of the recorded exchanges that the tests replay. Anthropic keeps its versions working.
API_VERSION = "2023-06-01"
MAX_OUTPUT_TOKENS = 32_000

_CACHE_BREAKPOINT = {"cache_control": {"type": "ephemeral"}}
_THINKING = ("thinking", "redacted_thinking")


class AnthropicMessages(WireFormat):
    path = "/messages"

    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint)
        self._blocks: dict[int, Json] = {}
        self._calls_by_index: dict[int, ToolCall] = {}
        self._raw_usage: Json = {}

    def headers(self) -> dict[str, str]:
        key = {"x-api-key": self.endpoint.key} if self.endpoint.key else {}
        return {"anthropic-version": API_VERSION, **key}

    def body(self, prompt: Prompt) -> Json:
        # Three cache breakpoints: after the system prompt (reused by all of an agent's chats), after the
        # history (reused by the next message), and at the end (reused by the next tool step).
        body: Json = {
            "model": self.endpoint.model,
            "max_tokens": min(MAX_OUTPUT_TOKENS, self.endpoint.context_tokens // 4),
            "system": [{"type": "text", "text": prompt.system, **_CACHE_BREAKPOINT}],
            "messages": _messages(prompt.alternating_turns()),
            "stream": True,
            **_CACHE_BREAKPOINT,
        }
        if prompt.tools:
            body["tools"] = [
                {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
                for tool in prompt.tools
            ]
            if not prompt.may_call_tools:
                body["tool_choice"] = {"type": "none"}
        if effort := self.endpoint.reasoning_effort:
            body |= {"output_config": {"effort": effort}, "thinking": {"type": "adaptive"}}
        return body

    def read_event(self, event: Json) -> str:
        match event.get("type"):
            case "content_block_delta":
                return self._add_to_block(event["index"], event["delta"])
            case "content_block_start":
                block = self._blocks[event["index"]] = event["content_block"]
                self.is_thinking = block["type"] in _THINKING
                if block["type"] == "tool_use":
                    call = ToolCall(str(block["id"]), str(block["name"]))
                    self._calls_by_index[event["index"]] = self.add_call(call)
                return str(block.get("text") or "")
            case "message_start":
                self._read_usage(event["message"].get("usage"))
            case "message_delta":
                self._read_usage(event.get("usage"))
                self._read_stop(event["delta"].get("stop_reason"))
            case "message_stop":
                self.is_complete = self.is_closed = True
        return ""

    def raw_turn(self) -> list[Json]:
        for index, call in self._calls_by_index.items():
            # Some compatible servers send the input whole, at the start of its block.
            call.arguments = call.arguments or json.dumps(self._blocks[index].get("input"))
            self._blocks[index]["input"] = call.parsed_arguments() or {}
        # A model can write a blank text block, which the API then refuses.
        return [block for block in self._blocks.values() if block["type"] != "text" or block["text"].strip()]

    def _add_to_block(self, index: int, delta: Json) -> str:
        block = self._blocks[index]
        match delta["type"]:
            case "text_delta":
                block["text"] += delta["text"]
                return str(delta["text"])
            case "input_json_delta":
                self._calls_by_index[index].arguments += delta["partial_json"]
            case "thinking_delta":
                block["thinking"] += delta["thinking"]
                self.reasoning_size += len(delta["thinking"])
            case "signature_delta":
                block["signature"] = block.get("signature", "") + delta["signature"]
        return ""

    def _read_usage(self, reported: Json | None) -> None:
        self._raw_usage |= {name: count for name, count in (reported or {}).items() if count is not None}
        cached = token_count(self._raw_usage, "cache_read_input_tokens")
        written = token_count(self._raw_usage, "cache_creation_input_tokens")
        input_tokens = token_count(self._raw_usage, "input_tokens") + cached + written
        self.usage = TokenUsage(input_tokens, cached, written, token_count(self._raw_usage, "output_tokens"))

    def _read_stop(self, reason: str | None) -> None:
        self.is_complete = bool(reason)
        self.is_cut_short = reason in ("max_tokens", "model_context_window_exceeded")
        if reason == "refusal":
            raise ModelError(Cause.CONTENT_FILTER)


def _messages(turns: list[Turn]) -> list[Json]:
    """The results of one step share one user message."""
    groups = groupby(turns, key=lambda turn: "assistant" if isinstance(turn, ModelTurn) else "user")
    messages: list[Json] = [
        {"role": role, "content": [block for turn in run for block in _blocks(turn)]} for role, run in groups
    ]
    answers = [m["content"] for m in messages if m["role"] == "assistant" and not _has_call(m["content"])]
    if answers:
        answers[-1][-1] |= _CACHE_BREAKPOINT
    return messages


def _has_call(blocks: list[Json]) -> bool:
    return any(block["type"] == "tool_use" for block in blocks)


def _blocks(turn: Turn) -> list[Json]:
    if isinstance(turn, ToolResult):
        return [{"type": "tool_result", "tool_use_id": turn.call_id, "content": turn.text}]
    if isinstance(turn, ModelTurn) and turn.raw:
        return [block for block in turn.raw if not (turn.prefix_changed and block["type"] in _THINKING)]
    return [{"type": "text", "text": turn.text}]
