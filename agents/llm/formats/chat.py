"""The Chat Completions API, including the variations of OpenAI-compatible servers."""

import json
import secrets
from typing import Any

from agents.llm.base import Json, ModelTurn, Prompt, TokenUsage, ToolCall, ToolResult, Turn
from agents.llm.endpoint import Endpoint
from agents.llm.errors import Cause, ModelError, server_error
from agents.llm.formats.base import WireFormat, token_count
from agents.llm.formats.think_tags import ThinkFilter


class ChatCompletions(WireFormat):
    path = "/chat/completions"

    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint)
        self._think_filter = ThinkFilter()
        self._calls_by_index: dict[Any, ToolCall] = {}
        # Fields that the next request sends back: per message, and per call (Gemini's thought signature).
        self._message_extras: Json = {}
        self._call_extras: dict[str, Json] = {}

    def body(self, prompt: Prompt) -> Json:
        system = [{"role": "system", "content": prompt.system}]
        body: Json = {
            "model": self.endpoint.model,
            "messages": system + [_message(turn) for turn in prompt.alternating_turns()],
            "stream": True,
            "stream_options": {"include_usage": True},
        }
        if prompt.tools:
            body["tools"] = [{"type": "function", "function": tool.as_json()} for tool in prompt.tools]
            if not prompt.may_call_tools:
                body["tool_choice"] = "none"
        if self.endpoint.reasoning_effort:
            body["reasoning_effort"] = self.endpoint.reasoning_effort
        if self.endpoint.host == "openrouter.ai" and self.endpoint.model.startswith("anthropic/"):
            body["cache_control"] = {"type": "ephemeral"}  # Claude caches only when asked.
        return body

    def read_event(self, event: Json) -> str:
        if event.get("usage"):
            self.usage = _usage(event["usage"])
        choice = (event.get("choices") or [{}])[0]
        finish = choice.get("finish_reason")
        if choice.get("error") or finish == "error":
            raise server_error(json.dumps({"error": choice.get("error")}))
        if finish:
            self.is_complete, self.is_cut_short = True, finish in ("length", "model_length")
        if finish == "content_filter":
            self.error = ModelError(Cause.CONTENT_FILTER)
        delta = choice.get("delta") or {}
        content = delta.get("content") or ""
        if len(delta) > 1 or not content:
            self._read_all_but_content(delta)
        if not isinstance(content, str):  # Mistral, while it thinks
            self.is_thinking = any(part.get("type") == "thinking" for part in content)
            content = "".join(part.get("text", "") for part in content)
        text = self._think_filter.feed(content)
        self.is_thinking = (self.is_thinking and not text) or self._think_filter.thinking
        return text

    def flush(self) -> str:
        last_line, buffered = super().flush(), self._think_filter.flush()
        self.text += buffered
        return last_line + buffered

    def raw_turn(self) -> list[Json]:
        calls = [self._call_extras[call.id] | _call(call) for call in self.calls]
        extras = self._message_extras
        if extras.keys() & {"reasoning_content", "reasoning_details"} or not extras.get("reasoning"):
            extras.pop("reasoning", None)  # Empty, or a duplicate of those fields.
        return [{"role": "assistant", "content": self.text, "tool_calls": calls, **extras}]

    def _read_all_but_content(self, delta: Json) -> None:
        extras = self._message_extras
        if reasoning := delta.get("reasoning_content") or delta.get("reasoning"):
            self.is_thinking = True
            self.reasoning_size += len(reasoning)
        if isinstance(delta.get("reasoning"), str):  # Ollama, Groq and vLLM
            extras["reasoning"] = extras.get("reasoning", "") + delta["reasoning"]
        if "reasoning_content" in delta:  # DeepSeek and Kimi want it back, even when it is empty.
            piece = delta["reasoning_content"] or ""
            extras["reasoning_content"] = extras.get("reasoning_content", "") + piece
        for detail in delta.get("reasoning_details") or ():
            _merge_detail(extras.setdefault("reasoning_details", []), detail)
        if delta.get("extra_content"):
            extras["extra_content"] = delta["extra_content"]
        for fragment in delta.get("tool_calls") or ():
            self._add_to_call(fragment)
        self.refusal += delta.get("refusal") or ""

    def _add_to_call(self, fragment: Json) -> None:
        call_id, index = fragment.pop("id", None), fragment.pop("index", None)
        function = fragment.pop("function", None) or {}
        if call_id:
            call = next((each for each in self.calls if each.id == call_id), None)
        else:
            call = self._calls_by_index.get(index) if index is not None else next(reversed(self.calls), None)
            # Without ids, a name that follows complete arguments is the only sign of a new call.
            if call and function.get("name") and call.name and _has_whole_arguments(call):
                call = None
        # Nine letters and digits is the only id format that every server accepts.
        call = call or self.add_call(ToolCall(str(call_id or secrets.token_hex(5)[:9])))
        self._calls_by_index[index] = call
        arguments = function.get("arguments") or ""
        call.name = call.name or str(function.get("name") or "")
        call.arguments += arguments if isinstance(arguments, str) else json.dumps(arguments)
        extras = self._call_extras.setdefault(call.id, {})
        extras |= {key: value for key, value in fragment.items() if value is not None}


def _has_whole_arguments(call: ToolCall) -> bool:
    return bool(call.arguments) and call.parsed_arguments() is not None


def _message(turn: Turn) -> Json:
    if isinstance(turn, ToolResult):
        return {"role": "tool", "tool_call_id": turn.call_id, "content": turn.text}
    if not isinstance(turn, ModelTurn):
        return {"role": "user", "content": turn.text}
    if not turn.raw:
        return {"role": "assistant", "content": turn.text}
    [message] = turn.raw
    if turn.prefix_changed and "reasoning_details" in message:
        # A changed prefix invalidates only Claude's reasoning. DeepSeek and Gemini require theirs back.
        kept = [each for each in message["reasoning_details"] if "anthropic" not in str(each.get("format"))]
        return message | {"reasoning_details": kept}
    return message


def _call(call: ToolCall) -> Json:
    function = {"name": call.name, "arguments": call.valid_arguments()}
    return {"id": call.id, "type": "function", "function": function}


def _merge_detail(details: list[Json], new: Json) -> None:
    """OpenRouter streams a block of reasoning in fragments, and wants it back whole."""
    last = details[-1] if details else {}
    field = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(new.get("type", ""))
    if field and (last.get("type"), last.get("index")) == (new["type"], new.get("index")):
        joined = (last.get(field) or "") + (new.get(field) or "")
        last |= {key: value for key, value in new.items() if value} | {field: joined}
    else:
        details.append(new)


def _usage(usage: Json) -> TokenUsage:
    input_tokens = token_count(usage, "prompt_tokens")
    return TokenUsage(
        input_tokens=input_tokens,
        cached_tokens=token_count(usage, "prompt_tokens_details", "cached_tokens"),
        cache_write_tokens=token_count(usage, "prompt_tokens_details", "cache_write_tokens"),
        # Gemini counts its reasoning only in the total.
        output_tokens=max(
            token_count(usage, "completion_tokens"), token_count(usage, "total_tokens") - input_tokens
        ),
    )
