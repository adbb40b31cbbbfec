"""Calls a model over HTTP. Transport, retries and token counting are the same for every wire format."""

import asyncio
import logging
from collections.abc import AsyncGenerator
from contextlib import AsyncExitStack, aclosing, closing
from dataclasses import dataclass, replace

import aiohttp

from agents.llm import untrusted
from agents.llm.base import Json, ModelTurn, Prompt, TokenUsage, byte_size
from agents.llm.batches import BatchReader
from agents.llm.calls import CallObserver, ModelCall
from agents.llm.endpoint import Endpoint
from agents.llm.errors import Cause, ModelError, server_error
from agents.llm.formats import FORMATS
from agents.llm.formats.base import WireFormat
from agents.llm.own_errors import for_org_admin
from agents.llm.retries import wait_before_retry
from core.network import proxy_for
from websearch import outbound
from websearch.reading.pinned import ProxyRefused

log = logging.getLogger(__name__)

WAITING = "Waiting for the model"
THINKING = "The model is thinking"
# For a server that reports no usage.
ESTIMATED_BYTES_PER_TOKEN = 4
MAX_ERROR_BYTES = 20_000


@dataclass(slots=True)
class ModelClient:
    endpoint: Endpoint
    observer: CallObserver
    _refuses_stream_options: bool = False
    _kept_bytes: int = 0
    # A server that has not refused a prompt may charge for it, even if no answer is waited for.
    _is_charged: bool = False

    async def stream(self, prompt: Prompt) -> AsyncGenerator[str | ModelTurn]:
        call = FORMATS[self.endpoint.api](self.endpoint)
        self._is_charged = False
        try:
            async with AsyncExitStack() as connections:
                response = await self._open(call, call.body(prompt), connections)
                async with aclosing(self._read(call, response)) as texts:
                    async for text in texts:
                        yield text
            turn = call.turn()
            if self.endpoint.is_own:
                self._kept_bytes = untrusted.add_kept(self._kept_bytes, turn)
        except ModelError as error:
            if self.endpoint.is_own:
                for_org_admin(error)
            log.warning("A model call failed: %s", error.for_log())
            raise
        finally:
            self.observer.show_progress("")
            usage = _usage(prompt, call) if self._is_charged else TokenUsage()
            self.observer.add_call(ModelCall(self.endpoint, usage))
        yield turn

    async def _read(self, call: WireFormat, response: aiohttp.ClientResponse) -> AsyncGenerator[str]:
        has_text = False
        try:
            with closing(BatchReader(response.content, self.endpoint.timeout_seconds)) as batches:
                while not (call.is_closed or call.error):
                    if not (data := await batches.read(immediately=not has_text)):
                        break
                    text = call.feed(data)
                    self.observer.show_progress(THINKING if call.is_thinking else "")
                    if text:
                        has_text = has_text or not text.isspace()
                        yield text
        except TimeoutError:
            raise ModelError(Cause.SILENT) from None
        except aiohttp.ClientError:
            raise ModelError(Cause.INTERRUPTED) from None
        if not call.error and (text := call.flush()):
            yield text

    async def _open(
        self, call: WireFormat, body: Json, connections: AsyncExitStack
    ) -> aiohttp.ClientResponse:
        if advice := self.endpoint.setup_problem():
            raise ModelError(Cause.NOT_SET_UP, advice=advice)
        if self._refuses_stream_options:
            body.pop("stream_options", None)
        retries_made = 0
        while True:
            try:
                return await self._post(call, body, connections)
            except ModelError as error:
                if "stream_options" in body and "stream_options" in error.server_text:
                    self._refuses_stream_options = True
                    return await self._open(call, body, connections)
                if (wait := wait_before_retry(error, retries_made)) is None:
                    raise
                log.info("A model call will be sent again: %s", error.for_log())
            self.observer.show_progress(WAITING)
            await asyncio.sleep(wait)
            retries_made += 1

    async def _post(
        self, call: WireFormat, body: Json, connections: AsyncExitStack
    ) -> aiohttp.ClientResponse:
        self._is_charged = True
        try:
            async with asyncio.timeout(self.endpoint.timeout_seconds):
                url = self.endpoint.url + call.path
                response = await connections.enter_async_context(
                    untrusted.post(url, body, call.headers())
                    if self.endpoint.is_own
                    else await outbound.post(url, json=body, headers=call.headers())
                )
                if response.status == 200 and response.content_type != "text/html":
                    self.observer.show_progress("")
                    return response
                self._is_charged = False
                async with response:
                    error_body = await outbound.read_up_to(response, MAX_ERROR_BYTES)
        except ModelError:
            self._is_charged = False
            raise
        except aiohttp.ClientError as error:
            self._is_charged = False
            raise ModelError(_cause_of(error), server_text=_safe_error_text(error)) from None
        except TimeoutError:
            raise ModelError(Cause.SILENT) from None
        is_html_denial = response.status in (401, 403) and response.content_type == "text/html"
        # An organization's own model is reached through a tunnel, so the page is not the proxy's.
        if is_html_denial and not self.endpoint.is_own and proxy_for(self.endpoint.url):
            raise ModelError(Cause.PROXY, server_text=f"HTTP {response.status}")
        raise server_error(error_body.decode(errors="replace"), response.status, response.headers)


def _cause_of(error: aiohttp.ClientError) -> Cause:
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        return Cause.CERTIFICATE
    return Cause.PROXY if isinstance(error, (*outbound.PROXY_ERRORS, ProxyRefused)) else Cause.UNREACHABLE


def _safe_error_text(error: aiohttp.ClientError) -> str:
    # Other errors' messages can contain the proxy's URL, including its password.
    if isinstance(error, aiohttp.ClientConnectorError):
        return str(error)
    return f"HTTP {error.status}" if isinstance(error, aiohttp.ClientResponseError) else type(error).__name__


def _usage(prompt: Prompt, call: WireFormat) -> TokenUsage:
    """The usage that the server reported, with estimates for any counts that it left out."""
    reported = call.usage or TokenUsage()
    if call.endpoint.is_own and not untrusted.is_plausible(reported):
        reported = TokenUsage()
    if reported.input_tokens and call.is_complete:
        return reported
    output_bytes = byte_size(
        call.text + call.refusal + "".join(each.name + each.arguments for each in call.calls)
    )
    output_bytes += call.reasoning_size
    if call.error and not output_bytes:
        return reported
    estimate = replace(
        reported,
        input_tokens=reported.input_tokens or prompt.size() // ESTIMATED_BYTES_PER_TOKEN,
        output_tokens=max(reported.output_tokens, output_bytes // ESTIMATED_BYTES_PER_TOKEN, 1),
    )
    return replace(estimate, estimated=estimate != reported)
