"""Reads a web page under the site rules. Error messages never name a host."""

import asyncio
import socket
from collections.abc import AsyncIterator, Hashable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from http import HTTPStatus

import aiohttp
from ada_url import join_url
from aiohttp.abc import AbstractResolver, ResolveResult
from yarl import URL

from core.addresses import MAX_URL, Address, parse_address
from core.network import tls_context
from core.tunnel import Route, route_to
from documents.base import MAX_BYTES, DocumentText, UnreadableDocument
from documents.reader import read_in_subprocess
from websearch.outbound import USER_AGENT, read_up_to
from websearch.reading.network import NotPublic, public_addresses
from websearch.sites import Rules

MAX_REDIRECTS = 5
DOWNLOAD_SECONDS = 15
READ_SECONDS = 15

_REDIRECTS = (301, 302, 303, 307, 308)
_HEADERS = {"User-Agent": USER_AGENT, "Accept": "text/html,application/xhtml+xml,*/*;q=0.8"}


@dataclass(frozen=True, slots=True)
class Download:
    url: str
    site: str
    content_type: str  # The whole header, with its charset.
    data: bytes


@dataclass(frozen=True, slots=True)
class Page:
    url: str
    site: str
    document: DocumentText
    hosts: tuple[str, ...]


async def read_page(url: str, rules: Rules, *, owner: Hashable = None) -> Page:
    found = await download(url, rules)
    try:
        # Twice the parsing timeout, because the job may first have to wait for a free worker.
        async with asyncio.timeout(2 * READ_SECONDS):
            document = await read_in_subprocess(
                found.data, content_type=found.content_type, seconds=READ_SECONDS, owner=owner
            )
    except TimeoutError:
        raise UnreadableDocument("The reader is busy with other documents. Try again soon.") from None
    return Page(found.url, found.site, document, (found.site,))


async def download(url: str, rules: Rules, *, limit: int = MAX_BYTES) -> Download:
    """Downloads the URL, following redirects. `limit` counts bytes after decompression."""
    try:
        async with asyncio.timeout(DOWNLOAD_SECONDS):
            return await _follow_redirects(url, rules, limit)
    except TimeoutError:
        raise UnreadableDocument(
            f"The site did not send the page within {DOWNLOAD_SECONDS} seconds."
        ) from None
    except NotPublic as reason:
        raise UnreadableDocument(str(reason)) from None
    except aiohttp.ClientSSLError:
        raise UnreadableDocument(
            "A secure connection to the site failed. Its certificate may be invalid."
        ) from None
    except aiohttp.ClientConnectorError:
        raise UnreadableDocument("The site could not be reached.") from None
    except (aiohttp.ClientError, ValueError):
        raise UnreadableDocument("The site's answer was broken or cut short.") from None


async def _follow_redirects(url: str, rules: Rules, limit: int) -> Download:
    for redirects in range(MAX_REDIRECTS + 1):
        address = _check_url(url, rules, redirected=redirects > 0)
        async with _get(address) as response:
            if response.status not in _REDIRECTS or "Location" not in response.headers:
                content_type = response.headers.get("Content-Type", "")
                return Download(address.url, address.host, content_type, await _body(response, limit))
            url = join_url(address.url, response.headers["Location"])
    raise UnreadableDocument(f"The page redirects more than {MAX_REDIRECTS} times.")


@asynccontextmanager
async def _get(address: Address) -> AsyncIterator[aiohttp.ClientResponse]:
    # Sent as it was parsed and checked, so that a second parser cannot find another host in it.
    target = URL(address.url, encoded=True)
    ips = await public_addresses(address.host, target.port or 0)
    async with route_to(address.url, ips, target.port or 0) as route, _session(target, route) as session:
        try:
            response = await session.get(
                target.with_host(route.addresses[0]).with_port(route.port) if route.is_relayed else target,
                headers={"Host": target.host_port_subcomponent or ""},
                server_hostname=(target.raw_host or "").rstrip(".") if target.scheme == "https" else None,
                allow_redirects=False,
            )
        except aiohttp.ClientError:
            if route.proxy_refused:
                raise UnreadableDocument("The network's proxy did not connect to the site.") from None
            raise
        async with response:
            yield response


def _check_url(url: str, rules: Rules, *, redirected: bool) -> Address:
    subject = "The page redirects to an address that" if redirected else "The address"
    address = parse_address(url)
    if not address:
        raise UnreadableDocument(f"{subject} is not a valid http:// or https:// address.")
    if len(address.url) > MAX_URL:
        raise UnreadableDocument(f"{subject} is longer than {MAX_URL:,} characters.")
    if not rules.allows(address.host):
        raise UnreadableDocument(f"{subject} is excluded by the site rules.")
    return address


async def _body(response: aiohttp.ClientResponse, limit: int) -> bytes:
    if response.status in (401, 403):
        raise UnreadableDocument(
            f"The site wants a sign-in or refuses automatic readers (HTTP {response.status})."
        )
    if response.status >= 300:
        # Use the standard reason phrase: the site's own would put untrusted text in a trusted message.
        phrase = next((f" {known.phrase}" for known in HTTPStatus if known == response.status), "")
        raise UnreadableDocument(f"The site answered with HTTP {response.status}{phrase}.")
    data = await read_up_to(response, limit + 1)
    if len(data) > limit:
        raise UnreadableDocument(f"The page is larger than {limit / 2**20:.3g} MB.")
    return data


def _session(target: URL, route: Route) -> aiohttp.ClientSession:
    tls = tls_context() if target.scheme == "https" else True
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(resolver=_PinnedResolver(route.addresses), ssl=tls),
        cookie_jar=aiohttp.DummyCookieJar(),
        headers=_HEADERS,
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
