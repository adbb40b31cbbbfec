"""`Model` implementations for a model that cannot call tools, and for when no model is configured."""

import json
import re
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass, replace

from agents.llm.base import Json, Model, ModelTurn, Prompt, ToolCall, ToolResult, UserTurn
from core.text import one_line, shorten

NO_SEARCH = "NONE"
ASK_FOR_QUERY = (
    "Write one short web search query that would help to answer the message above. Reply with the query "
    f"alone, or with {NO_SEARCH} if the message needs no search."
)
MAX_QUOTES = 3

_MENTION = re.compile(r"(?<!\S)@[\w-]+[,:]?")
_PLACE = re.compile(r"^\[(?:p\.|part) [0-9]+[^\n]*?\] ")
_MARKUP = re.compile(r"([\\`*_\[\]<>&~|#$]|^[-+=]|(?<=\d)[.)](?= ))")


def _may_search(prompt: Prompt) -> bool:
    has_search = prompt.may_call_tools and any(tool.name == "web_search" for tool in prompt.tools)
    return has_search and isinstance(prompt.turns[-1], UserTurn)


def _search_for(query: str) -> ModelTurn:
    return ModelTurn(calls=[ToolCall("search001", "web_search", json.dumps({"query": query}))])


@dataclass(frozen=True, slots=True)
class WithoutTools:
    """Asks the model for a query, then for the answer, in plain messages."""

    model: Model

    async def stream(self, prompt: Prompt) -> AsyncGenerator[str | ModelTurn]:
        if _may_search(prompt) and (query := await self._query(prompt)):
            yield _search_for(query)
            return
        async with aclosing(self.model.stream(prompt.with_results_as_text())) as parts:
            async for part in parts:
                yield part if isinstance(part, str) else replace(part, calls=(), raw=())

    async def _query(self, prompt: Prompt) -> str:
        text = ""
        query_prompt = Prompt(prompt.system, [*prompt.turns, UserTurn(ASK_FOR_QUERY)])
        async with aclosing(self.model.stream(query_prompt)) as parts:
            async for part in parts:
                if isinstance(part, str):
                    text += part
                if len(text) > 1000:
                    break
        lines = [line for line in text.strip().splitlines() if line.strip("` ") and not line.endswith(":")]
        query = re.sub(r"(?i)^\W*(?:search )?query\W*:", "", lines[0] if lines else "").strip(" \"'`*.")
        return "" if query.upper() == NO_SEARCH else query


@dataclass(frozen=True, slots=True)
class QuotingModel:
    """With no model set: searches for the question as it was asked, and quotes the best passages."""

    knowledge: list[Json]

    async def stream(self, prompt: Prompt) -> AsyncGenerator[str | ModelTurn]:
        last = prompt.turns[-1]
        if self.knowledge or isinstance(last, ToolResult):
            outcome = {"results": self.knowledge} if self.knowledge else json.loads(last.text)
            for paragraph in _quotes(outcome):
                yield paragraph + "\n\n"
        elif not _may_search(prompt):
            yield "No model is set, so I cannot write an answer. @researcher can find and quote sources."
        elif question := one_line(_MENTION.sub("", last.text)):
            yield _search_for(question)
            return
        else:
            yield "What would you like me to look up?"
        yield ModelTurn()


def _quotes(outcome: Json) -> list[str]:
    if "error" in outcome:
        return ["I could not search, and with no model set I have nothing else to answer from."]
    results = [result for result in outcome["results"] if result["passages"]][:MAX_QUOTES]
    if not results:
        return [outcome.get("note", "The search found nothing to quote.")]
    paragraphs = ["No model is set, so here are the best passages, quoted as they were found."]
    for result in results:
        quote = _escape_markup(shorten(one_line(_PLACE.sub("", result["passages"][0])), 400))
        paragraphs.append(f"> {quote} [cite:{result['number']}]")
    return paragraphs


def _escape_markup(passage: str) -> str:
    """Escapes the passage's footnote marks and Markdown, which would render as citations and formatting."""
    return _MARKUP.sub(r"\\\1", passage.translate(str.maketrans("【】［］", "[][]")))
