"""The one module that imports the MCP client."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from ssl import SSLContext
from typing import Any

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from agents.integrations.client import IntegrationError
from websearch.reading.network import public_addresses

MAX_BYTES = 10 * 1024 * 1024


@cache
def _tls() -> SSLContext:
    return httpx2.create_ssl_context()


class _Bounded(httpx2.AsyncByteStream):
    def __init__(self, stream: Any) -> None:
        self.stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self.stream:
            size += len(chunk)
            if size > MAX_BYTES:
                raise httpx2.ReadError("The answer is too large.")
            yield chunk

    async def aclose(self) -> None:
        await self.stream.aclose()


class _Pinned(httpx2.AsyncHTTPTransport):
    """Connects to the addresses that were checked, whatever the name resolves to by now."""

    def __init__(self, addresses: list[str]) -> None:
        super().__init__(verify=_tls())
        self.addresses = addresses
        self.refused_token = False

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        pinned = httpx2.Request(
            request.method,
            request.url.copy_with(host=self.addresses[0]),
            headers=request.headers,
            stream=request.stream,
            extensions={**request.extensions, "sni_hostname": request.url.raw_host.decode()},
        )
        try:
            response = await super().handle_async_request(pinned)
        except httpx2.ConnectError:
            if len(self.addresses) == 1:
                raise
            self.addresses = self.addresses[1:]
            return await self.handle_async_request(request)
        self.refused_token |= response.status_code in (401, 403)
        if response.headers.get("Content-Encoding", "identity") != "identity":
            await response.aclose()
            raise httpx2.ReadError("The answer is compressed, so its size is unknown.")
        response.stream = _Bounded(response.stream)
        return response


@asynccontextmanager
async def connect(url: str, token: str) -> AsyncIterator[Client]:
    target = httpx2.URL(url)
    port = target.port or (443 if target.scheme == "https" else 80)
    transport = _Pinned(await public_addresses(target.raw_host.decode(), port))
    headers = {"Accept-Encoding": "identity"} | ({"Authorization": f"Bearer {token}"} if token else {})
    try:
        async with (
            httpx2.AsyncClient(transport=transport, headers=headers, timeout=None, trust_env=False) as http,
            Client(streamable_http_client(url, http_client=http, max_sse_event_size=MAX_BYTES)) as client,
        ):
            yield client
    except Exception:
        if transport.refused_token:
            raise IntegrationError(
                "The integration refused its token. An org admin can replace it."
            ) from None
        raise
