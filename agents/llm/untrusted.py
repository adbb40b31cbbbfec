"""Limits on an organization's own model. Anyone who can sign up can run one, and it shares our process."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

import aiohttp

from agents.llm.base import Json, ModelTurn, TokenUsage
from agents.llm.errors import Cause, ModelError
from core.addresses import parse_address
from websearch import outbound
from websearch.reading import pinned
from websearch.reading.network import NotPublic

MAX_LINE_BYTES = 2**20
MAX_STREAM_BYTES = 16 * 2**20
# Parsed JSON can take 25 times the room of its text, so its values are counted too.
MAX_KEPT_VALUES = 50_000
COUNT_EVERY_BYTES = 256 * 1024
# The tool calls and reasoning of all of an agent's steps, which are kept to be sent back.
MAX_KEPT_BYTES = 2 * 2**20
MAX_TOKENS_A_CALL = 2_000_000
TOO_MUCH = "The model's server sent more than Citewell accepts."


@asynccontextmanager
async def post(url: str, body: Json, headers: dict[str, str]) -> AsyncIterator[aiohttp.ClientResponse]:
    address = parse_address(url)
    assert address is not None
    try:
        async with pinned.request(
            "POST",
            address,
            json=body,
            headers=headers | {"Accept-Encoding": "identity"},
            auto_decompress=False,
            timeout=outbound.TIMEOUT,
        ) as response:
            yield response
    except NotPublic as reason:
        raise ModelError(Cause.UNREACHABLE, advice=str(reason)) from None


@dataclass(slots=True)
class StreamLimits:
    _counted_at: int = 0

    def check(self, stream_bytes: int, line_bytes: int, kept: Json) -> None:
        """`kept` is all that has been parsed from the stream and is still held."""
        if stream_bytes > MAX_STREAM_BYTES or line_bytes > MAX_LINE_BYTES:
            raise ModelError(Cause.OTHER, TOO_MUCH)
        if stream_bytes - self._counted_at >= COUNT_EVERY_BYTES:
            self._counted_at = stream_bytes
            _require_few_values(kept)


def _require_few_values(root: Json) -> None:
    values: list[Any] = [root]
    for value in values:
        if isinstance(value, dict | list):
            values.extend(value.values() if isinstance(value, dict) else value)
        if len(values) > MAX_KEPT_VALUES:
            raise ModelError(Cause.OTHER, TOO_MUCH)


def add_kept(kept_bytes: int, turn: ModelTurn) -> int:
    kept_bytes += len(json.dumps([turn.raw, [(call.id, call.name, call.arguments) for call in turn.calls]]))
    if kept_bytes > MAX_KEPT_BYTES:
        raise ModelError(Cause.OTHER, TOO_MUCH)
    return kept_bytes


def is_plausible(usage: TokenUsage) -> bool:
    return (
        max(usage.input_tokens, usage.output_tokens) <= MAX_TOKENS_A_CALL
        and usage.cached_tokens + usage.cache_write_tokens <= usage.input_tokens
    )
