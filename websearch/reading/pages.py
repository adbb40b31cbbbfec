"""Reads a web page under the site rules. Error messages never name a host."""

import asyncio
from collections.abc import Hashable
from dataclasses import dataclass, replace
from http import HTTPStatus

import aiohttp
from ada_url import join_url

from core.addresses import MAX_URL, Address, parse_address
from documents.base import MAX_BYTES, DocumentText, PageMoved, UnreadableDocument
from documents.reader import read_in_subprocess
from websearch.reading import pinned
from websearch.reading.network import NotPublic
from websearch.sites import Rules

MAX_REDIRECTS = 5
# Both limits grow with the file, so that a large one has time and a stalled one does not.
DOWNLOAD_SECONDS = 15
DOWNLOAD_SECONDS_PER_MEGABYTE = 2
READ_SECONDS = 15
READ_SECONDS_PER_MEGABYTE = 5
MAX_READ_SECONDS = 60

_REDIRECTS = (301, 302, 303, 307, 308)
_HEADERS = {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8"}


@dataclass(frozen=True, slots=True)
class Download:
    url: str
    site: str
    content_type: str  # The whole header, with its charset.
    data: bytes
    hosts: tuple[str, ...]  # One for each request, in order.


@dataclass(frozen=True, slots=True)
class Page:
    url: str
    site: str
    document: DocumentText
    # Every host on the way, so that a kept page can be judged again under other site lists.
    hosts: tuple[str, ...]


async def read_page(url: str, rules: Rules, *, owner: Hashable = None) -> Page:
    """The whole document. A meta refresh is followed, and counts, as a redirect."""
    hosts: tuple[str, ...] = ()
    while True:
        found = await download(url, rules, passed=hosts)
        try:
            document = await _parse(found, owner)
        except PageMoved as moved:
            url, hosts = moved.url, found.hosts
        else:
            document = replace(document, title=document.title or found.site)
            return Page(found.url, found.site, document, tuple(dict.fromkeys(found.hosts)))


async def _parse(found: Download, owner: Hashable) -> DocumentText:
    seconds = min(READ_SECONDS + READ_SECONDS_PER_MEGABYTE * (len(found.data) // 2**20), MAX_READ_SECONDS)
    try:
        # Twice the parsing timeout, because the job may first have to wait for a free worker.
        async with asyncio.timeout(2 * seconds):
            return await read_in_subprocess(
                found.data, content_type=found.content_type, url=found.url, seconds=seconds, owner=owner
            )
    except TimeoutError:
        raise UnreadableDocument("The reader is busy with other documents. Try again soon.") from None


async def download(
    url: str, rules: Rules, *, limit: int = MAX_BYTES, passed: tuple[str, ...] = ()
) -> Download:
    """Follows redirects. `limit` counts bytes after decompression. `passed` are the hosts that led here."""
    started = asyncio.get_running_loop().time()
    try:
        async with asyncio.timeout(DOWNLOAD_SECONDS) as deadline:
            return await _follow_redirects(url, rules, limit, passed, deadline)
    except TimeoutError:
        seconds = asyncio.get_running_loop().time() - started
        raise UnreadableDocument(f"The site did not send the page within {seconds:.0f} seconds.") from None
    except NotPublic as reason:
        raise UnreadableDocument(str(reason)) from None
    except pinned.ProxyRefused:
        raise UnreadableDocument("The network's proxy did not connect to the site.") from None
    except aiohttp.ClientSSLError:
        raise UnreadableDocument(
            "A secure connection to the site failed. Its certificate may be invalid."
        ) from None
    except aiohttp.ClientConnectorError:
        raise UnreadableDocument("The site could not be reached.") from None
    except (aiohttp.ClientError, ValueError):
        raise UnreadableDocument("The site's answer was broken or cut short.") from None


async def _follow_redirects(
    url: str, rules: Rules, limit: int, hosts: tuple[str, ...], deadline: asyncio.Timeout
) -> Download:
    while len(hosts) <= MAX_REDIRECTS:
        address = _check_url(url, rules, redirected=bool(hosts))
        hosts += (address.host,)
        async with pinned.request("GET", address, headers=_HEADERS) as response:
            if response.status not in _REDIRECTS or "Location" not in response.headers:
                _check_status(response)
                data = await _body(response, limit, deadline)
                return Download(
                    address.url, address.host, response.headers.get("Content-Type", ""), data, hosts
                )
            url = join_url(address.url, response.headers["Location"])
    raise UnreadableDocument(f"The page redirects more than {MAX_REDIRECTS} times.")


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


def _check_status(response: aiohttp.ClientResponse) -> None:
    if response.status in (401, 403):
        raise UnreadableDocument(
            f"The site wants a sign-in or refuses automatic readers (HTTP {response.status})."
        )
    if response.status >= 300:
        # Use the standard reason phrase: the site's own would put untrusted text in a trusted message.
        phrase = next((f" {known.phrase}" for known in HTTPStatus if known == response.status), "")
        raise UnreadableDocument(f"The site answered with HTTP {response.status}{phrase}.")


async def _body(response: aiohttp.ClientResponse, limit: int, deadline: asyncio.Timeout) -> bytes:
    too_large = UnreadableDocument(f"The page is larger than {limit / 2**20:.3g} MB.")
    if (response.content_length or 0) > limit:
        raise too_large
    chunks, size, due = [], 0, deadline.when() or 0
    async for chunk in response.content.iter_any():
        chunks.append(chunk)
        size += len(chunk)
        if size > limit:
            raise too_large
        if not deadline.expired():
            deadline.reschedule(due + DOWNLOAD_SECONDS_PER_MEGABYTE * size / 2**20)
    return b"".join(chunks)
