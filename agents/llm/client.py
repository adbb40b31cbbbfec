import asyncio
import re
from collections.abc import AsyncGenerator
from contextlib import closing
from dataclasses import dataclass

import aiohttp
from django.conf import settings

from agents.llm.base import Json, ModelError, StepEnd, TooLong
from agents.llm.batches import SILENCE_SECONDS, Batches
from agents.llm.stream import ChatStream
from websearch import outbound

RETRY_WAITS = (0.5, 1.5)

_NO_TOOLS = re.compile(r"does not support tools|--enable-auto-tool-choice|--jinja|support tool use")
_TOO_LONG = re.compile(
    r"context[ _](?:length|size|window)|too many tokens|(?:prompt|input) is too long", re.I
)


def model_is_set() -> bool:
    # Half a configuration is an error to show, not a reason to fall back to quoting.
    return bool(settings.LLM_BASE_URL or settings.LLM_MODEL or settings.LLM_API_KEY)


@dataclass(frozen=True, slots=True)
class ChatModel:
    name: str = ""

    async def step(self, messages: list[Json], tools: list[Json]) -> AsyncGenerator[str | StepEnd]:
        body = {"model": self.name or settings.LLM_MODEL, "messages": _alternating(messages), "stream": True}
        stream, has_begun = ChatStream(), False
        try:
            async with asyncio.timeout(SILENCE_SECONDS):
                response = await _open(body | ({"tools": tools} if tools else {}))
            async with response:
                with closing(Batches(response.content)) as batches:
                    while not (stream.done or stream.error) and (
                        data := await batches.read(at_once=not has_begun)
                    ):
                        if text := stream.feed(data):
                            has_begun = has_begun or not text.isspace()
                            yield text
        except TimeoutError:
            raise ModelError("The model did not answer in time.") from None
        except aiohttp.ClientConnectorError:
            raise ModelError("The model's server could not be reached.") from None
        except aiohttp.ClientError:
            raise ModelError("The connection to the model broke.") from None
        if not stream.error and (text := stream.rest()):
            yield text
        yield stream.end()


def _alternating(messages: list[Json]) -> list[Json]:
    """Many chat templates refuse two messages in a row from the same side."""
    merged: list[Json] = []
    for message in messages:
        if merged and merged[-1]["role"] == message["role"] != "tool" and "tool_calls" not in message:
            merged[-1] = merged[-1] | {"content": f"{merged[-1]['content']}\n\n{message['content']}"}
        else:
            merged.append(message)
    return merged


async def _open(body: Json) -> aiohttp.ClientResponse:
    if not settings.LLM_BASE_URL:
        raise ModelError("The model has no address. The operator has to set LLM_BASE_URL.")
    if settings.LLM_API_KEY and "@" in settings.LLM_BASE_URL.split("/")[2]:
        raise ModelError("The operator has to set LLM_API_KEY or a password in LLM_BASE_URL, not both.")
    headers = {"Authorization": f"Bearer {settings.LLM_API_KEY}"} if settings.LLM_API_KEY else {}
    waits = list(RETRY_WAITS)
    while True:
        response = await outbound.session().post(
            f"{settings.LLM_BASE_URL}/chat/completions",
            json=body,
            headers=headers,
            allow_redirects=False,
        )
        if response.status == 200 and response.content_type != "text/html":
            return response
        async with response:
            words = (await outbound.read_up_to(response, 20_000)).decode(errors="replace")
        if response.status not in (429, 502, 503, 529) or not waits:
            raise _explain(response.status, words)
        await asyncio.sleep(waits.pop(0))


def _explain(status: int, words: str) -> ModelError:
    if status < 400:
        what = "a redirect" if status >= 300 else "something that is not a chat stream"
        return ModelError(f"The model's address answers with {what}. The operator has to check LLM_BASE_URL.")
    if _NO_TOOLS.search(words):
        return ModelError("This model cannot call tools. The operator can set LLM_TOOLS=false.")
    if status == 413 or _TOO_LONG.search(words):
        return TooLong()
    if status in (401, 403):
        return ModelError("The model's server refused the key. The operator has to check LLM_API_KEY.")
    if status == 404:
        return ModelError("The model was not found. The operator has to check LLM_BASE_URL and LLM_MODEL.")
    if status in (402, 429):
        return ModelError("The model is busy or its quota is used up. Try again in a moment.")
    return ModelError(f"The model's server answered with an error (HTTP {status}).")
