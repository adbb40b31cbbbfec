"""HTTP requests to search providers, and client-side rate limiting."""

import asyncio
import json
import time
from collections.abc import Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import aiohttp

from websearch import outbound
from websearch.providers.base import ProviderError

MAX_BODY = 5 * 1024 * 1024

# True from a request until its answer. It stays True in a task that is cancelled between the two.
in_flight = ContextVar("in_flight", default=False)


@dataclass(frozen=True, slots=True)
class ProviderResponse:
    status: int
    headers: Mapping[str, str]
    body: Any  # None unless it was JSON

    def failure(self) -> ProviderError:
        """The error for this response, judged by its HTTP status alone."""
        if self.status == 429:
            wait = _parse_seconds(self.headers.get("Retry-After")) or 1
            return ProviderError("rate_limited", retry_after=wait)
        if self.status == 200:
            return ProviderError("provider_error", "The answer was not the JSON that was expected.")
        return ProviderError("provider_error", f"The provider answered with HTTP {self.status}.")


async def post(url: str, **request: Any) -> ProviderResponse:
    in_flight.set(True)
    try:
        async with await outbound.post(url, **request) as response:
            raw = await outbound.read_up_to(response, MAX_BODY)
    except TimeoutError:
        raise ProviderError("timeout") from None
    except aiohttp.ClientConnectorCertificateError:
        raise ProviderError("provider_error", "Its certificate is not trusted. See SSL_CERT_FILE.") from None
    except outbound.PROXY_ERRORS:
        raise ProviderError("provider_error", "The proxy did not connect to it. See HTTPS_PROXY.") from None
    except (aiohttp.ClientError, ValueError) as error:
        raise ProviderError("provider_error", f"The connection failed ({type(error).__name__}).") from None
    in_flight.set(False)
    try:
        body = json.loads(raw)
    except (ValueError, RecursionError):
        body = None
    return ProviderResponse(response.status, response.headers, body)


def dig(value: Any, *path: str) -> Any:
    """value[a][b], or None where the JSON has another shape."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _parse_seconds(header: str | None) -> int:
    """A header's first whole number, or 0."""
    first = (header or "").partition(",")[0].strip()
    return int(first) if first.isdecimal() and len(first) < 10 else 0


class CallSpacer:
    """Spaces out the calls made with one API key, but only after the provider has rate-limited it."""

    INTERVAL_SECONDS = 1.1

    def __init__(self) -> None:
        self.next_slot = 0.0

    def hold(self, wait: float) -> None:
        self.next_slot = max(self.next_slot, time.monotonic() + wait + 0.1)

    async def wait_for_slot(self, *, deadline: float) -> None:
        now, slot = time.monotonic(), self.next_slot
        if slot <= now:
            return
        if slot > deadline - 1:
            raise ProviderError("rate_limited")
        self.next_slot = slot + self.INTERVAL_SECONDS
        await asyncio.sleep(slot - now)
