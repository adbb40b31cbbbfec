"""Reads a streamed chat completion, in all the ways that servers write one. No I/O."""

import json
import secrets
from typing import Any

from agents.llm.base import Call, Json, ModelError, StepEnd

MAX_PENDING = 8 * 1024 * 1024
MAX_CALLS = 200
BROKEN = "The model's server sent something that is not a chat stream."
REPORTED = "The model's server reported an error in the middle of its answer."


class ThinkFilter:
    """Removes <think>…</think>, wherever the chunks happen to cut it."""

    def __init__(self) -> None:
        self.held = ""
        self.thinking = False
        self.seen_code = False

    def feed(self, text: str) -> str:
        text, shown = self.held + text, ""
        self.held = ""
        # After a backtick the model may be writing about the tag, not using it.
        while text and not self.seen_code:
            tag = "</think>" if self.thinking else "<think>"
            before, found, after = text.partition(tag)
            if not self.thinking and "`" in before:
                self.seen_code = True
                break
            if not found and (start := before.rfind("<")) >= 0 and tag.startswith(before[start:]):
                before, self.held = before[:start], before[start:]
            shown += "" if self.thinking else before
            self.thinking ^= bool(found)
            text = after
        return shown + text

    def rest(self) -> str:
        return "" if self.thinking else self.held


class ChatStream:
    def __init__(self) -> None:
        self.done = False
        self.error: ModelError | None = None
        self._buffer = bytearray()
        self._think = ThinkFilter()
        self._calls: list[Call] = []
        self._by_index: dict[Any, Call] = {}
        self._reasoning: list[Json] = []
        self._finish: str | None = None

    def feed(self, data: bytes) -> str:
        """The answer's text in these bytes. A failure goes to `error`, so the text before it is kept."""
        self._buffer += data
        lines: list[bytearray] = []
        if b"\n" in data:
            *lines, self._buffer = self._buffer.split(b"\n")
        text = []
        try:
            if len(self._buffer) > MAX_PENDING:
                raise ModelError(BROKEN)
            for line in lines:
                if line.startswith(b"data:"):
                    text.append(self._read_chunk(line[5:].decode(errors="replace").strip()))
                elif line.startswith((b"event: error", b"event:error", b"error:")):
                    raise ModelError(REPORTED)
        except ModelError as error:
            self.error = error
        except (ValueError, TypeError, AttributeError, LookupError, RecursionError):
            self.error = ModelError(BROKEN)
        return self._think.feed("".join(text))

    def rest(self) -> str:
        return self.feed(b"\n") + self._think.rest()

    def end(self) -> StepEnd:
        if self.error:
            raise self.error
        if not (self.done or self._finish):
            raise ModelError("The model stopped in the middle of its answer.")
        extra = {"reasoning_details": self._reasoning} if self._reasoning else {}
        return StepEnd(self._calls, cut_short=self._finish in ("length", "content_filter"), extra=extra)

    def _read_chunk(self, data: str) -> str:
        if data == "[DONE]":
            self.done = True
        if self.done or not data:
            return ""
        chunk = json.loads(data)
        choice = (chunk.get("choices") or [{}])[0]
        if chunk.get("error") or choice.get("error") or choice.get("finish_reason") == "error":
            raise ModelError(REPORTED)
        self._finish = choice.get("finish_reason") or self._finish
        delta = choice.get("delta") or {}
        for fragment in delta.get("tool_calls") or ():
            self._add_to_call(fragment)
        for detail in delta.get("reasoning_details") or ():
            self._add_reasoning(detail)
        content = delta.get("content") or delta.get("refusal") or ""
        return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)

    def _add_to_call(self, fragment: Json) -> None:
        call_id, index = fragment.pop("id", None), fragment.pop("index", None)
        function = fragment.pop("function", None) or {}
        fragment.pop("type", None)
        if call_id:
            call = next((each for each in self._calls if each.id == call_id), None)
        else:
            call = self._by_index.get(index) if index is not None else next(reversed(self._calls), None)
            # With no id, a second name after whole arguments is the only sign of a second call.
            if call and function.get("name") and call.name and _is_json(call.arguments):
                call = None
        if call is None:
            if len(self._calls) >= MAX_CALLS:
                raise ModelError("The model asked for too many things at once.")
            # Nine letters and digits is the one form of id that every server takes back.
            call = Call(str(call_id or secrets.token_hex(5)[:9]))
            self._calls.append(call)
        self._by_index[index] = call
        arguments = function.get("arguments") or ""
        call.name = call.name or str(function.get("name") or "")
        call.arguments += arguments if isinstance(arguments, str) else json.dumps(arguments)
        call.extra |= fragment
        if len(call.arguments) > MAX_PENDING:
            raise ModelError(BROKEN)

    def _add_reasoning(self, detail: Json) -> None:
        last = self._reasoning[-1] if self._reasoning else {}
        if last.get("type") == detail.get("type") == "reasoning.text" and last.get("index") == detail.get(
            "index"
        ):
            text = (last.get("text") or "") + (detail.get("text") or "")
            last |= {key: value for key, value in detail.items() if value} | {"text": text}
        else:
            self._reasoning.append(detail)


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except ValueError:
        return False
    return True
