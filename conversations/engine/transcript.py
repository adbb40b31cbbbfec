"""What the model is sent, trimmed to fit its context."""

import json
from dataclasses import dataclass, field, replace
from typing import Any

from agents.llm.base import Call, Json, StepEnd

# Bytes of UTF-8 to a token: a little low for English, and about right for Chinese.
BYTES_A_TOKEN = 3
SHARE_FOR_INPUT = 0.8
CUT = " […cut to fit]"
LEAST_SHARE = 200


def size(text: str) -> int:
    return len(text.encode(errors="replace"))


@dataclass(slots=True)
class Transcript:
    system: str
    # Oldest first, each exchange a list of messages that stay or go together.
    history: list[list[Json]]
    question: list[Json]
    budget: int
    steps: list[Json] = field(default_factory=list)
    # The agent's best passages for the question, which stand after the instructions.
    knowledge: list[Json] = field(default_factory=list)

    def then(self, answer: str, request: str) -> "Transcript":
        """A copy in which the model has answered, and is asked something about that."""
        more = [{"role": "assistant", "content": answer}, {"role": "user", "content": request}]
        return replace(self, steps=[*self.steps, *more])

    def add_step(self, text: str, end: StepEnd, results: list[Json]) -> None:
        calls = [_echo(call) for call in end.calls]
        self.steps.append({"role": "assistant", "content": text, "tool_calls": calls, **end.extra})
        for call, result in zip(end.calls, results, strict=True):
            self.steps.append({"role": "tool", "tool_call_id": call.id, "content": result})

    def messages(self) -> list[Json]:
        """Old exchanges go first. Only then are the passages of this reply's results shortened."""
        for longest in (None, 8000, 3000, 1000, 400, 150):
            system = [{"role": "system", "content": self.system + self._knowledge(longest)}]
            current = [*self.question, *(_written_out(step, longest) for step in self.steps)]
            room = self.budget - _total(system + current)
            if room >= 0:
                break
        kept: list[Json] = []
        for exchange in reversed(self.history):
            if _total(exchange) > room:
                # "Make that shorter" means nothing without the exchange before it.
                kept = kept or _cut(exchange, room)
                break
            room -= _total(exchange)
            kept[:0] = exchange
        return system + kept + current

    def _knowledge(self, longest: int | None) -> str:
        results = [_shortened(each, longest) if longest else each for each in self.knowledge]
        found = "".join(
            f"\n\n[{each['number']}] {each['title']}\n" + "\n".join(each["passages"]) for each in results
        )
        return found and f"\n\nThese numbered passages of your own knowledge may answer the message:{found}"

    def shrink(self) -> bool:
        """For when the server finds it too long after all. False if nothing more can go."""
        before = _total(self.messages())
        self.budget = before // 2
        return _total(self.messages()) < before


def _total(messages: list[Json]) -> int:
    return sum(size(message["content"]) + size(str(message.get("tool_calls", ""))) for message in messages)


def _cut(exchange: list[Json], room: int) -> list[Json]:
    """The start of each message. What the short ones leave of their share goes to the long ones."""
    if room < LEAST_SHARE * len(exchange):
        return []
    cut = [dict(message) for message in exchange]
    for done, message in enumerate(sorted(cut, key=lambda each: size(each["content"]))):
        share = room // (len(cut) - done)
        if size(message["content"]) > share:
            start = message["content"].encode(errors="replace")[: share - size(CUT)]
            message["content"] = start.decode(errors="ignore") + CUT
        room -= size(message["content"])
    return cut


def _echo(call: Call) -> Json:
    try:
        arguments = call.arguments if isinstance(json.loads(call.arguments), dict) else "{}"
    except (ValueError, RecursionError):
        # Some servers refuse a conversation that holds broken JSON, even their own.
        arguments = "{}"
    function = {"name": call.name, "arguments": arguments}
    return {**call.extra, "id": call.id, "type": "function", "function": function}


def _written_out(step: Json, longest: int | None) -> Json:
    if step["role"] != "tool":
        return step
    result = step["content"]
    if longest and "results" in result:
        result = result | {"results": [_shortened(each, longest) for each in result["results"]]}
    return step | {"content": json.dumps(result, ensure_ascii=False)}


def _shortened(result: dict[str, Any], longest: int) -> dict[str, Any]:
    text = " ".join(result["passages"])
    return result if len(text) <= longest else result | {"passages": [text[:longest] + CUT]}
