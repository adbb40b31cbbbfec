"""What the model is sent for one reply. Each request only adds to the last one.

That earns the prompt cache, and newer Claude models refuse anything else. So everything is fitted to the
room that is left at the moment when it is added.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from agents.llm.base import (
    Json,
    ModelTurn,
    Prompt,
    ToolDefinition,
    ToolResult,
    Turn,
    UserTurn,
    byte_size,
)

# Bytes of UTF-8 to a token: a little low for English, and about right for Chinese.
BYTES_PER_TOKEN = 3
SHARE_FOR_INPUT = 0.8
CUT = " […cut to fit]"
# In characters: the lengths that a result's text is cut to, until it fits.
LENGTHS = (None, 12_000, 8000, 5000, 3000, 2000, 1000, 600, 300, 150)
SHORTEST_CUT_MESSAGE = 200

# A person's message, with the replies to it.
Dialogue = list[UserTurn | ModelTurn]


def input_budget(context_tokens: int) -> int:
    """In bytes."""
    return int(context_tokens * BYTES_PER_TOKEN * SHARE_FOR_INPUT)


@dataclass(slots=True)
class Transcript:
    system: str
    # Oldest first.
    history: list[Dialogue]
    question: Dialogue
    budget: int
    tools: list[ToolDefinition] = field(default_factory=list)
    # The agent's best passages. They differ for each question, so they stand just before it.
    knowledge: list[Json] = field(default_factory=list)
    # What has followed the question: turns, and for each call its id with the whole result.
    _steps: list[UserTurn | ModelTurn | tuple[str, Json]] = field(default_factory=list)
    _sent: list[Turn] = field(default_factory=list)

    def prompt(self, *, may_call_tools: bool = True) -> Prompt:
        if not self._sent:
            self._build(self.budget)
        prompt = Prompt(self.system, tuple(self._sent), tuple(self.tools), may_call_tools)
        # A model can call a tool that it was never given, and servers refuse calls without definitions.
        return prompt if self.tools else prompt.with_results_as_text()

    def add_step(self, turn: ModelTurn, results: list[Json]) -> None:
        steps = [(call.id, result) for call, result in zip(turn.calls, results, strict=True)]
        self._sent.append(turn)
        room = self.budget - self.prompt().size()
        # Half, so that later steps have room too.
        for longest in LENGTHS:
            written = [_written(step, longest) for step in steps]
            if _size(written) <= room // 2:
                break
        self._steps += [turn, *steps]
        self._sent += written
        if self.prompt().size() > self.budget / SHARE_FOR_INPUT:
            # Past the whole context. Some servers would drop the start without a word.
            self._rebuild(self.budget // 2)

    def followed_by(self, answer: str, request: str) -> "Transcript":
        """A copy in which the model has answered, and is asked something about that."""
        more: Dialogue = [ModelTurn(answer), UserTurn(request)]
        return replace(self, _steps=[*self._steps, *more], _sent=[*self.prompt().turns, *more])

    def shrink(self) -> bool:
        """For when the server finds it too long after all. False if nothing more can go."""
        before = self.prompt().size()
        self.budget = before * 3 // 4
        self._rebuild(before // 2)
        return self.prompt().size() < before

    def _rebuild(self, size: int) -> None:
        """The one break in the prefix. It is made deep, so that later steps can add to it again."""
        self._steps = [
            replace(step, prefix_changed=True) if isinstance(step, ModelTurn) else step
            for step in self._steps
        ]
        self._build(size)

    def _build(self, budget: int) -> None:
        """Old exchanges go first. Only then are the knowledge and this reply's results shortened."""
        room = budget - Prompt(self.system, [], self.tools).size()
        for longest in LENGTHS:
            steps = [_written(step, longest) if isinstance(step, tuple) else step for step in self._steps]
            current = [*self._knowledge_turns(longest), *self.question, *steps]
            if _size(current) <= room:
                break
        # A fixed share: history cannot make way for results later, and must not vary with the question.
        history_room = min(room // 2 if self.tools else room * 4 // 5, room - _size(current))
        self._sent = [*_latest(self.history, history_room), *current]

    def _knowledge_turns(self, longest: int | None) -> list[UserTurn]:
        found = "".join(
            f"\n\n[{each['number']}] {each['title']}\n" + "\n".join(_shortened(each, longest)["passages"])
            for each in self.knowledge
        )
        opening = "(From Citewell: these numbered passages of your own knowledge may answer the message.)"
        return [UserTurn(f"{opening}{found}\n\n(The message:)")] if found else []


def _size(turns: Sequence[Turn]) -> int:
    return Prompt("", turns).size()


def first_kept(sizes: list[int], room: int) -> int:
    """Where a history starts that fits. It jumps several at a time, so most prompts start as the last did."""
    start = total = 0
    for end, size in enumerate(sizes):
        total += size
        if total > room:
            while start < end and total > room * 0.7:
                total -= sizes[start]
                start += 1
    return start


def _latest(history: list[Dialogue], room: int) -> list[Turn]:
    sizes = [_size(dialogue) for dialogue in history]
    if history and sizes[-1] > room:
        return list(_cut(history[-1], room))  # "Make that shorter" means nothing without it.
    return [turn for dialogue in history[first_kept(sizes, room) :] for turn in dialogue]


def _cut(exchange: Dialogue, room: int) -> Dialogue:
    """The start of each message. What the short ones leave of their share goes to the long ones."""
    if room < SHORTEST_CUT_MESSAGE * len(exchange):
        return []
    cut = list(exchange)
    for done, place in enumerate(sorted(range(len(cut)), key=lambda place: byte_size(cut[place].text))):
        share = room // (len(cut) - done)
        if byte_size(cut[place].text) > share:
            start = cut[place].text.encode(errors="replace")[: share - byte_size(CUT)]
            cut[place] = replace(cut[place], text=start.decode(errors="ignore") + CUT)
        room -= byte_size(cut[place].text)
    return cut


def _written(step: tuple[str, Json], longest: int | None) -> ToolResult:
    """A file's content is never cut: an agent that wrote it back would lose the rest."""
    call_id, result = step
    if "results" in result:
        result = result | {"results": [_shortened(each, longest) for each in result["results"]]}
    for name in result.keys() & {"result", "answer"}:
        if longest and len(result[name]) > longest:
            result = result | {name: result[name][:longest] + CUT}
    return ToolResult(call_id, json.dumps(result, ensure_ascii=False))


def _shortened(result: Json, longest: int | None) -> Json:
    text = " ".join(result["passages"])
    return result | {"passages": [text[:longest] + CUT]} if longest and len(text) > longest else result
