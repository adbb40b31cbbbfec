"""What is publicly known of a model: its context window and its list price."""

from contextlib import suppress
from decimal import Decimal
from functools import lru_cache
from typing import Any

from agents.llm.base import TokenUsage

DEFAULT_CONTEXT_TOKENS = 32_000
# Longer prompts cost more per token, and models answer them less accurately.
MAX_CONTEXT_TOKENS = 200_000


def context_window(model: str, url: str) -> int:
    windows = (each.model.context_window for each in _entries(model, url))
    return min(next(filter(None, windows), DEFAULT_CONTEXT_TOKENS), MAX_CONTEXT_TOKENS)


def list_price(model: str, url: str, usage: TokenUsage) -> Decimal | None:
    """Of one call, in US dollars."""
    for entry in _entries(model, url):
        from genai_prices import Usage

        counts = Usage(
            input_tokens=usage.input_tokens,
            cache_read_tokens=usage.cached_tokens,
            cache_write_tokens=usage.cache_write_tokens,
            output_tokens=usage.output_tokens,
        )
        with suppress(ValueError):  # A server has reported more cached tokens than input.
            return entry.model.calc_price(counts, entry.provider).total_price
    return None


@lru_cache(maxsize=200)
def _entries(model: str, url: str) -> list[Any]:
    """At its host, and then wherever. A tagged name (Ollama's "qwen3:8b") is looked up at its host only."""
    if not model:
        return []
    from genai_prices import Usage, calc_price  # It takes 0.2 s to import.

    entries = []
    for provider_url in (url,) if ":" in model else (url, None):
        with suppress(LookupError):
            entries.append(calc_price(Usage(), model, provider_api_url=provider_url))
    return entries
