"""The one module that imports the MCP client."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from agents.integrations.client import WRAPPED_SCHEMA, IntegrationError
from core.network import port_of, tls_context
from core.tunnel import Route, route_to
from websearch.reading.network import public_addresses

MAX_BYTES = 10 * 1024 * 1024
NEEDS_OAUTH = (
    "This server wants an OAuth sign-in, which Citewell does not make. "
    "If it also takes a fixed token, an org admin can add one."
)
ONLY_SSE = (
    "This address speaks only MCP's older SSE transport. "
    "Give the server's streamable HTTP address, which often ends in /mcp."
)


class _SizeLimitedStream(httpx2.AsyncByteStream):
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


class _PinnedTransport(httpx2.AsyncHTTPTransport):
    """Connects only to the validated IP addresses, even if DNS now gives others."""

    def __init__(self, route: Route) -> None:
        super().__init__(verify=tls_context())
        self.route, self.addresses = route, route.addresses
        # The SDK raises the same error for every failure, so record the cause here.
        self.auth_failure: httpx2.Response | None = None
        self.connection_error: Exception | None = None

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        pinned = httpx2.Request(
            request.method,
            request.url.copy_with(host=self.addresses[0], port=self.route.port),
            headers=request.headers,
            stream=request.stream,
            extensions={**request.extensions, "sni_hostname": request.url.raw_host.decode()},
        )
        try:
            response = await super().handle_async_request(pinned)
        except httpx2.ConnectError as error:
            if len(self.addresses) == 1:
                self.connection_error = error
                raise
            self.addresses = self.addresses[1:]
            return await self.handle_async_request(request)
        if response.status_code in (401, 403):
            self.auth_failure = response
        if response.headers.get("Content-Encoding", "identity") != "identity":
            await response.aclose()
            raise httpx2.ReadError("The answer is compressed, so its size is unknown.")
        response.stream = _SizeLimitedStream(response.stream)
        return response


async def _tolerate_bad_schemas(message: Any, call_next: Any) -> Any:
    """Wraps each invalid input schema: the SDK would reject the whole tool list because of one."""
    result = await call_next(message)
    if message.method != "tools/list":
        return result
    for tool in result.get("tools", ()):
        if not _is_object_schema(schema := tool.get("inputSchema")):
            tool["inputSchema"] = {"type": "object", WRAPPED_SCHEMA: schema or {}}
        if not _is_object_schema(tool.get("outputSchema")):
            tool.pop("outputSchema", None)
    return result


def _is_object_schema(schema: Any) -> bool:
    if not isinstance(schema, dict) or schema.get("type") != "object":
        return False
    properties, required = schema.get("properties", {}), schema.get("required", [])
    return (
        isinstance(properties, dict)
        and all(isinstance(each, dict | bool) for each in properties.values())
        and isinstance(required, list)
    )


@asynccontextmanager
async def connect(url: str, token: str) -> AsyncIterator[Client]:
    port = port_of(url)
    checked = await public_addresses(httpx2.URL(url).raw_host.decode(), port)
    headers = {"Accept-Encoding": "identity"} | ({"Authorization": f"Bearer {token}"} if token else {})
    is_connected = False
    async with (
        route_to(url, checked, port) as route,
        _PinnedTransport(route) as transport,
        httpx2.AsyncClient(transport=transport, headers=headers, timeout=None, trust_env=False) as http,
    ):
        try:
            async with Client(
                streamable_http_client(url, http_client=http, max_sse_event_size=MAX_BYTES),
                middleware=[_tolerate_bad_schemas],
            ) as client:
                is_connected = True
                yield client
        except Exception:
            if problem := _explain_failure(transport, has_token=bool(token)):
                raise IntegrationError(problem) from None
            if not (is_connected or transport.connection_error) and await _speaks_only_sse(http, url):
                raise IntegrationError(ONLY_SSE) from None
            raise


def _explain_failure(transport: _PinnedTransport, *, has_token: bool) -> str:
    auth_failure, error = transport.auth_failure, transport.connection_error
    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        return "The integration's certificate is not trusted. The operator can add its authority."
    if transport.route.proxy_refused:
        return "The network's proxy did not connect to the integration."
    if auth_failure is None:
        return ""
    if "resource_metadata" in auth_failure.headers.get("WWW-Authenticate", ""):
        return f"The integration refused its token. {NEEDS_OAUTH}" if has_token else NEEDS_OAUTH
    if has_token:
        return "The integration refused its token. An org admin can replace it."
    return "The integration needs a token, or an OAuth sign-in. An org admin can add a token."


async def _speaks_only_sse(http: httpx2.AsyncClient, url: str) -> bool:
    """MCP's older transport answers a GET with an `endpoint` event."""
    with suppress(httpx2.HTTPError, TimeoutError):
        async with (
            asyncio.timeout(3),
            http.stream("GET", url, headers={"Accept": "text/event-stream"}) as answer,
        ):
            async for line in answer.aiter_lines():
                if line.startswith("event:"):
                    return line.removeprefix("event:").strip() == "endpoint"
    return False
