"""Someone who uses the REST API and the pages."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

import aiohttp
import lxml.html

from benchmarks.driver import call, session
from benchmarks.neighbours.accounts import Account


class Failed(Exception):
    """The server answered, but did not do what was asked."""


@dataclass(frozen=True, slots=True)
class Client:
    url: str
    account: Account
    api: aiohttp.ClientSession
    pages: aiohttp.ClientSession

    async def call(self, method: str, path: str, body: Any = None) -> Any:
        return await call(self.api, method, f"/api/v1/{path}", body)

    async def new_conversation(self) -> str:
        return (await self.call("POST", "conversations/", {}))["id"]

    async def send(self, conversation: str, text: str, agent: str | None = "researcher") -> str:
        """Returns the reply's id."""
        message = {"text": text, "agent": agent}
        return (await self.call("POST", f"conversations/{conversation}/messages/", message))["reply"]

    async def wait_for(self, reply: str) -> str:
        """Reads the stream to its end, and returns the saved text."""
        await _read_through(self.api, f"/api/v1/replies/{reply}/events/")
        saved = await self.call("GET", f"replies/{reply}/")
        if saved["status"] != "done":
            raise Failed(f"a reply ended as {saved['status']}")
        return saved["text"]

    async def open_page(self, path: str) -> None:
        await _read_through(self.pages, path)


@asynccontextmanager
async def signed_in(url: str, account: Account) -> AsyncIterator[Client]:
    async with session(url, account["token"]) as api, browser(url) as pages:
        await submit(pages, "/accounts/login/", login=account["email"], password=account["password"])
        yield Client(url, account, api, pages)


def browser(url: str) -> aiohttp.ClientSession:
    # By default aiohttp keeps no cookies from an IP address.
    return aiohttp.ClientSession(url, cookie_jar=aiohttp.CookieJar(unsafe=True), raise_for_status=True)


async def submit(pages: aiohttp.ClientSession, path: str, **typed: str) -> None:
    """Opens the page, and sends the form that has these fields."""
    async with pages.get(path) as response:
        forms = lxml.html.fromstring(await response.text()).forms
    [form] = [each for each in forms if set(typed) <= set(each.fields)]
    async with pages.post(path, data=dict(form.form_values()) | typed) as response:
        await response.read()


async def _read_through(http: aiohttp.ClientSession, path: str) -> None:
    async with http.get(path, allow_redirects=False) as response:
        if response.status != 200:
            raise Failed(f"HTTP {response.status}")
        async for _ in response.content.iter_any():
            pass


def describe(error: BaseException) -> str:
    if isinstance(error, aiohttp.ClientResponseError):
        return f"HTTP {error.status}"
    return str(error) if isinstance(error, Failed) else type(error).__name__
