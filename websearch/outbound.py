"""The process's one HTTP client for models and search providers. The runner closes it."""

import asyncio
from typing import Any
from weakref import WeakKeyDictionary

import aiohttp

from core.network import proxy_for, tls_context

USER_AGENT = "Citewell"
PROXY_ERRORS = (aiohttp.ClientProxyConnectionError, aiohttp.ClientHttpProxyError)
# Only for connecting. Each caller limits the rest.
TIMEOUT = aiohttp.ClientTimeout(sock_connect=10)

_sessions: WeakKeyDictionary[asyncio.AbstractEventLoop, aiohttp.ClientSession] = WeakKeyDictionary()


async def post(url: str, **request: Any) -> aiohttp.ClientResponse:
    if url.startswith("https:"):
        request["ssl"] = tls_context()
    # A redirect would take the text and the key to a host that nobody agreed to.
    return await _session().post(url, allow_redirects=False, proxy=proxy_for(url), **request)


def _session() -> aiohttp.ClientSession:
    loop = asyncio.get_running_loop()
    if loop not in _sessions:
        _sessions[loop] = aiohttp.ClientSession(
            # Each running reply holds a connection, so a limit here would be a hidden queue.
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=4),
            # Every organization shares this client, so it must keep no cookies.
            cookie_jar=aiohttp.DummyCookieJar(),
            headers={"User-Agent": USER_AGENT},
            timeout=TIMEOUT,
        )
    return _sessions[loop]


async def close() -> None:
    if client := _sessions.pop(asyncio.get_running_loop(), None):
        await client.close()


async def read_up_to(response: aiohttp.ClientResponse, limit: int) -> bytes:
    """The decompressed body, cut at `limit` bytes."""
    try:
        return await response.content.readexactly(limit)
    except asyncio.IncompleteReadError as short_read:
        return short_read.partial
