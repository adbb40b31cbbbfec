"""Model checks for `doctor` and the admin. Each gives a summary, or raises CheckFailed or CheckSkipped."""

import random
import secrets
from collections.abc import Awaitable, Callable
from contextlib import aclosing

from agents.llm.base import Model, ModelTurn, Prompt, TokenUsage, UserTurn
from agents.llm.calls import UsageLog
from agents.llm.catalogue import DEFAULT_CONTEXT_TOKENS
from agents.llm.client import ModelClient
from agents.llm.endpoint import Endpoint
from agents.llm.errors import Cause, ModelError
from agents.llm.fallbacks import WithoutTools
from conversations.engine.markers import markers_in, numbers_of
from conversations.engine.offers import PassagesOffer
from conversations.engine.prompt import CITATION_INSTRUCTIONS
from conversations.engine.sources import Source
from conversations.engine.tools.search import WEB_SEARCH
from conversations.engine.transcript import Transcript, input_budget

QUESTION = "Search the web: how tall is the Brindlemoor lighthouse?"
# Made up, so that the model cannot answer without it.
PAGE = ("https://lighthouses.example/brindlemoor", "lighthouses.example", "Brindlemoor lighthouse")
PASSAGE = "The Brindlemoor lighthouse is 47 metres tall."
MAX_SEARCH_STEPS = 3
FILLER_WORDS = ("river", "stone", "house", "green", "table", "light", "water", "paper", "bread", "horse")

ModelCheck = Callable[[Endpoint, UsageLog], Awaitable[str]]


class CheckFailed(Exception):
    """The message says what is wrong and how to fix it."""


class CheckSkipped(Exception):
    """The message says why the check could neither pass nor fail."""


async def check_answers(endpoint: Endpoint, log: UsageLog) -> str:
    await _ask(endpoint, log, Prompt("Be brief.", [UserTurn("Reply with the one word: ready")]))
    return f"{endpoint.model or 'the default model'} answers, on the {endpoint.api} API."


async def check_tool_calling(endpoint: Endpoint, log: UsageLog) -> str:
    client = ModelClient(endpoint, log)
    model: Model = client if endpoint.calls_tools else WithoutTools(client)
    system = f"Search before you answer. {CITATION_INSTRUCTIONS}"
    budget = input_budget(endpoint.context_tokens)
    transcript = Transcript(system, [], [UserTurn(QUESTION)], budget, [WEB_SEARCH.definition])

    turn = await _complete_turn(model, transcript.prompt())
    if not turn.calls:
        cure = "untick “It can call tools”" if endpoint.is_own else "set LLM_TOOLS=false"
        advice = f"Choose one that can call tools, or {cure}."
        raise CheckFailed(
            f"the model did not search. {advice if endpoint.calls_tools else 'Choose another.'}"
        )
    result = PassagesOffer(Source(*PAGE, number=1), [PASSAGE], QUESTION)
    for steps_left in reversed(range(MAX_SEARCH_STEPS)):
        transcript.add_step(turn, [{"results": [result], "removed": 0} for _ in turn.calls])
        turn = await _complete_turn(model, transcript.prompt(may_call_tools=bool(steps_left)))
        if not turn.calls:
            break
    if "</think>" in turn.text:
        raise CheckFailed(
            "the model's reasoning arrives as its answer. Turn on the server's reasoning parser."
        )
    if not any(result.source.number in numbers_of(marker) for marker in markers_in(turn.text)):
        raise CheckFailed(
            "the model searched, but did not cite the result, so its replies would have no sources. "
            "Choose a more capable one."
        )
    why = "tool calling is off" if endpoint.is_own else "LLM_TOOLS=false"
    how = "called the search tool" if endpoint.calls_tools else f"wrote a query ({why})"
    return f"the model {how}, read the result and cited it."


async def check_context(endpoint: Endpoint, log: UsageLog) -> str:
    """Detects silent truncation of a long prompt, from the reported token count or the model's recall."""
    words = input_budget(min(endpoint.context_tokens, DEFAULT_CONTEXT_TOKENS)) // len("river ")
    recalled_short, short = await _recall(endpoint, log, 20)
    try:
        recalled_long, long = await _recall(endpoint, log, words)
    except ModelError as error:
        if error.cause is not Cause.TOO_LONG:
            raise
        raise CheckSkipped(
            f"the server refuses {words:,} tokens, so long replies have to be sent twice. {error.advice}"
        ) from None

    is_counted = not long.estimated and long.input_tokens > short.input_tokens
    if recalled_long or (is_counted and long.input_tokens >= words):
        rest = ", of which the rest is untested" if endpoint.context_tokens > DEFAULT_CONTEXT_TOKENS else ""
        return (
            f"it read {words:,} words whole. Prompts are fitted to {endpoint.context_tokens:,} tokens{rest}."
        )
    if not (is_counted or recalled_short):
        raise CheckSkipped(
            "the server counts no tokens and the model recalls too little, so this is untested."
        )
    read = f"only {long.input_tokens:,} tokens" if is_counted else "only a part"
    setting = "the context size" if endpoint.is_own else "LLM_CONTEXT_TOKENS"
    raise CheckFailed(
        f"the server silently truncates: of {words:,} words it read {read}, so answers would miss their "
        f"sources. Give it a context of {endpoint.context_tokens:,} tokens (OLLAMA_CONTEXT_LENGTH, for "
        f"Ollama), or set {setting} to what it has."
    )


async def _recall(endpoint: Endpoint, log: UsageLog, words: int) -> tuple[bool, TokenUsage]:
    # Random each time, so that a cache hit cannot supply the answer or lower the token count.
    code, filler = secrets.token_hex(3), " ".join(random.choices(FILLER_WORDS, k=words))
    question = f"The code is {code}.\n\n{filler}\n\nReply with the code from the start of this message."
    turn, usage = await _ask(endpoint, log, Prompt("Be brief.", [UserTurn(question)]))
    return code in turn.text, usage


async def _ask(endpoint: Endpoint, log: UsageLog, prompt: Prompt) -> tuple[ModelTurn, TokenUsage]:
    return await _complete_turn(ModelClient(endpoint, log), prompt), log.calls[-1].usage


async def _complete_turn(model: Model, prompt: Prompt) -> ModelTurn:
    async with aclosing(model.stream(prompt)) as parts:
        return [part async for part in parts if isinstance(part, ModelTurn)][-1]
