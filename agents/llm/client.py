"""Calls a model over HTTP. Transport, retries and counting are the same for every wire format."""

import asyncio
import logging
from collections.abc import AsyncGenerator
from contextlib import aclosing, closing
from dataclasses import dataclass, replace

import aiohttp

from agents.llm.base import CallObserver, Json, ModelTurn, Prompt, TokenUsage, byte_size
from agents.llm.batches import Batches
from agents.llm.endpoint import Endpoint
from agents.llm.errors import Cause, ModelError, server_error
from agents.llm.formats import FORMATS
from agents.llm.formats.base import WireFormat
from agents.llm.retries import wait_before_retry
from core.network import proxy_for
from websearch import outbound

log = logging.getLogger(__name__)

WAITING = "Waiting for the model"
THINKING = "The model is thinking"
# For a server that reports no usage.
USUAL_BYTES_PER_TOKEN = 4
MAX_ERROR_BYTES = 20_000


@dataclass(slots=True)
class ModelClient:
    endpoint: Endpoint
    observer: CallObserver
    _refuses_stream_options: bool = False

    async def stream(self, prompt: Prompt) -> AsyncGenerator[str | ModelTurn]:
        call = FORMATS[self.endpoint.api](self.endpoint)
        was_accepted = False
        try:
            async with await self._open(call, call.body(prompt)) as response:
                was_accepted = True
                async with aclosing(self._read(call, response)) as texts:
                    async for text in texts:
                        yield text
            turn = call.turn()
        except ModelError as error:
            log.warning("A model call failed: %s", error.for_log())
            raise
        finally:
            self.observer.show_progress("")
            self.observer.add_usage(
                self.endpoint.model, _usage(prompt, call) if was_accepted else TokenUsage()
            )
        yield turn

    async def _read(self, call: WireFormat, response: aiohttp.ClientResponse) -> AsyncGenerator[str]:
        has_begun = False
        try:
            with closing(Batches(response.content, self.endpoint.timeout_seconds)) as batches:
                while not (call.is_closed or call.error) and (
                    data := await batches.read(at_once=not has_begun)
                ):
                    text = call.feed(data)
                    self.observer.show_progress(THINKING if call.is_thinking else "")
                    if text:
                        has_begun = has_begun or not text.isspace()
                        yield text
        except TimeoutError:
            raise ModelError(Cause.SILENT) from None
        except aiohttp.ClientError:
            raise ModelError(Cause.INTERRUPTED) from None
        if not call.error and (text := call.flush()):
            yield text

    async def _open(self, call: WireFormat, body: Json) -> aiohttp.ClientResponse:
        if cure := self.endpoint.setup_problem():
            raise ModelError(Cause.NOT_SET_UP, cure=cure)
        if self._refuses_stream_options:
            body.pop("stream_options", None)
        retries_made = 0
        while True:
            try:
                return await self._post(call, body)
            except ModelError as error:
                if "stream_options" in body and "stream_options" in error.server_words:
                    self._refuses_stream_options = True
                    return await self._open(call, body)
                if (wait := wait_before_retry(error, retries_made)) is None:
                    raise
                log.info("A model call will be sent again: %s", error.for_log())
            self.observer.show_progress(WAITING)
            await asyncio.sleep(wait)
            retries_made += 1

    async def _post(self, call: WireFormat, body: Json) -> aiohttp.ClientResponse:
        try:
            async with asyncio.timeout(self.endpoint.timeout_seconds):
                response = await outbound.post(
                    self.endpoint.url + call.path, json=body, headers=call.headers()
                )
                if response.status == 200 and response.content_type != "text/html":
                    self.observer.show_progress("")
                    return response
                async with response:
                    words = await outbound.read_up_to(response, MAX_ERROR_BYTES)
        except aiohttp.ClientError as error:
            raise ModelError(_cause_of(error), server_words=_words_of(error)) from None
        except TimeoutError:
            raise ModelError(Cause.SILENT) from None
        if (
            response.status in (401, 403)
            and response.content_type == "text/html"
            and proxy_for(self.endpoint.url)
        ):
            raise ModelError(Cause.PROXY, server_words=f"HTTP {response.status}")
        raise server_error(words.decode(errors="replace"), response.status, response.headers)


def _cause_of(error: aiohttp.ClientError) -> Cause:
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        return Cause.CERTIFICATE
    return Cause.PROXY if isinstance(error, outbound.PROXY_ERRORS) else Cause.UNREACHABLE


def _words_of(error: aiohttp.ClientError) -> str:
    # The text of the others can hold the proxy's address, with its password.
    if isinstance(error, aiohttp.ClientConnectorError):
        return str(error)
    return f"HTTP {error.status}" if isinstance(error, aiohttp.ClientResponseError) else type(error).__name__


def _usage(prompt: Prompt, call: WireFormat) -> TokenUsage:
    """As the server reported it, with an estimate for what it did not."""
    reported = call.usage or TokenUsage()
    if reported.input_tokens and call.is_complete:
        return reported
    written = byte_size(call.text + call.refusal + "".join(each.name + each.arguments for each in call.calls))
    written += call.reasoning_size
    if call.error and not written:
        return reported
    estimate = replace(
        reported,
        input_tokens=reported.input_tokens or prompt.size() // USUAL_BYTES_PER_TOKEN,
        output_tokens=max(reported.output_tokens, written // USUAL_BYTES_PER_TOKEN, 1),
    )
    return replace(estimate, estimated=estimate != reported)
