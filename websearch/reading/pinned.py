"""One request to an untrusted address, over a connection to an IP address that has just been checked."""

import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult
from yarl import URL

from core.addresses import Address
from core.network import tls_context
from core.tunnel import Route, route_to
from websearch.outbound import USER_AGENT
from websearch.reading.network import public_addresses


class ProxyRefused(aiohttp.ClientError):
    """The network's proxy did not connect to any of the host's addresses."""


@asynccontextmanager
async def request(
    method: str, address: Address, *, headers: dict[str, str], **options: Any
) -> AsyncIterator[aiohttp.ClientResponse]:
    """Follows no redirect. Raises NotPublic, or aiohttp's errors."""
    # Sent as it was parsed and checked, so that a second parser cannot find another host in it.
    target = URL(address.url, encoded=True)
    ips = await public_addresses(address.host, target.port or 0)
    async with route_to(address.url, ips, target.port or 0) as route, _session(target, route) as session:
        try:
            response = await session.request(
                method,
                target.with_host(route.addresses[0]).with_port(route.port) if route.is_relayed else target,
                headers=headers | {"Host": target.host_port_subcomponent or ""},
                server_hostname=(target.raw_host or "").rstrip(".") if target.scheme == "https" else None,
                allow_redirects=False,
                **options,
            )
        except aiohttp.ClientError:
            if route.proxy_refused:
                raise ProxyRefused from None
            raise
        async with response:
            yield response


def _session(target: URL, route: Route) -> aiohttp.ClientSession:
    tls = tls_context() if target.scheme == "https" else True
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(resolver=_PinnedResolver(route.addresses), ssl=tls),
        cookie_jar=aiohttp.DummyCookieJar(),
        headers={"User-Agent": USER_AGENT},
        trust_env=False,
        # Real sites send policy headers longer than the default of 8 KB.
        max_field_size=64 * 1024,
    )


class _PinnedResolver(AbstractResolver):
    """Resolves to the validated IP addresses. aiohttp skips the resolver for an IP literal."""

    def __init__(self, addresses: list[str]) -> None:
        self.addresses = addresses

    async def resolve(self, host: str, port: int = 0, family: int = socket.AF_INET) -> list[ResolveResult]:
        return [
            ResolveResult(
                hostname=host,
                host=ip,
                port=port,
                family=socket.AF_INET6 if ":" in ip else socket.AF_INET,
                proto=0,
                flags=socket.AI_NUMERICHOST,
            )
            for ip in self.addresses
        ]

    async def close(self) -> None:
        pass
