"""Two models that fit the same loop: one that cannot call tools, and none at all."""

import json
import re
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass

from agents.llm.base import Call, Json, Model, StepEnd
from orgs.text import one_line, shorten

NO_SEARCH = "NONE"
ASK_FOR_QUERY = (
    "Write one short web search query that would help to answer the message above. Reply with the query "
    f"alone, or with {NO_SEARCH} if the message needs no search."
)
MAX_QUOTES = 3

_MENTION = re.compile(r"(?<!\S)@[\w-]+[,:]?")
_MARKUP = re.compile(r"([\\`*_\[\]<>&~|#]|^[-+=]|(?<=\d)[.)](?= ))")


def _may_search(messages: list[Json], tools: list[Json]) -> bool:
    return messages[-1]["role"] == "user" and any(tool["function"]["name"] == "web_search" for tool in tools)


def _search_for(query: str) -> StepEnd:
    return StepEnd([Call("search001", "web_search", json.dumps({"query": query}))])


def _with_note(messages: list[Json], note: str) -> list[Json]:
    return [*messages[:-1], {"role": "user", "content": f"{messages[-1]['content']}\n\n{note}"}]


@dataclass(frozen=True, slots=True)
class WithoutTools:
    """Asks the model for a query, then for the answer, in plain messages."""

    model: Model

    async def step(self, messages: list[Json], tools: list[Json]) -> AsyncGenerator[str | StepEnd]:
        if _may_search(messages, tools) and (query := await self._query(messages)):
            yield _search_for(query)
            return
        results = [message["content"] for message in messages if message["role"] == "tool"]
        plain = [message for message in messages if message["role"] != "tool" and "tool_calls" not in message]
        if results:
            plain = _with_note(plain, "Results of a web search for this message:\n" + "\n".join(results))
        async with aclosing(self.model.step(plain, [])) as parts:
            async for part in parts:
                yield part if isinstance(part, str) else StepEnd(cut_short=part.cut_short)

    async def _query(self, messages: list[Json]) -> str:
        text = ""
        async with aclosing(self.model.step(_with_note(messages, ASK_FOR_QUERY), [])) as parts:
            async for part in parts:
                text += part if isinstance(part, str) else ""
                if len(text) > 1000:
                    break
        lines = [line for line in text.strip().splitlines() if line.strip("` ") and not line.endswith(":")]
        query = re.sub(r"(?i)^\W*(?:search )?query\W*:", "", lines[0] if lines else "").strip(" \"'`*.")
        return "" if query.upper() == NO_SEARCH else query


@dataclass(frozen=True, slots=True)
class Quoter:
    """With no model set: searches for the question as it was asked, and quotes the best passages."""

    knowledge: list[Json]

    async def step(self, messages: list[Json], tools: list[Json]) -> AsyncGenerator[str | StepEnd]:
        last = messages[-1]
        if self.knowledge or last["role"] == "tool":
            outcome = {"results": self.knowledge} if self.knowledge else json.loads(last["content"])
            for paragraph in _quotes(outcome):
                yield paragraph + "\n\n"
        elif not _may_search(messages, tools):
            yield "No model is set, so I cannot write an answer. @researcher can find and quote sources."
        elif question := one_line(_MENTION.sub("", last["content"])):
            yield _search_for(question)
            return
        else:
            yield "What would you like me to look up?"
        yield StepEnd()


def _quotes(outcome: Json) -> list[str]:
    if "error" in outcome:
        return ["I could not search, and with no model set I have nothing else to answer from."]
    results = [result for result in outcome["results"] if result["passages"]][:MAX_QUOTES]
    if not results:
        return [outcome.get("note", "The search found nothing to quote.")]
    return [
        "No model is set, so here are the best passages, quoted as they were found.",
        *(
            f"> {_as_text(shorten(one_line(each['passages'][0]), 400))} [{each['number']}]"
            for each in results
        ),
    ]


def _as_text(passage: str) -> str:
    """The passage's own footnote marks and Markdown must not be read as ours."""
    return _MARKUP.sub(r"\\\1", passage.translate(str.maketrans("【】［］", "[][]")))
