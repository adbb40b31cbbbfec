"""Parses URLs as a browser does, and finds them in text."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ada_url import URL

_ADDRESS = re.compile(r"https?://[^\s<>\"`。，、；「」（）【】]+", re.I)

MAX_URL = 2000


@dataclass(frozen=True, slots=True)
class Address:
    url: str
    host: str


def parse_address(text: str) -> Address | None:
    """The http(s) address as a browser would open it, without user info; None if it is not one."""
    try:
        url = URL(text)
    except ValueError:
        return None
    if url.protocol not in ("http:", "https:"):
        return None
    if url.username or url.password:
        url.username = url.password = ""
    return Address(url=url.href, host=url.hostname.rstrip(".") or url.hostname)


def with_scheme(typed: str) -> str:
    """People and models often leave out the https://."""
    return typed if "://" in typed else f"https://{typed}"


def find_addresses(text: str) -> Iterator[tuple[int, str]]:
    """Yields (offset, URL) for each URL in the text, without trailing punctuation."""
    for match in _ADDRESS.finditer(text):
        address = match[0][:MAX_URL]
        while address[-1] in ".,;:!?'*_" or any(
            address[-1] == close and address.count(close) > address.count(opening)
            for opening, close in ("()", "[]")
        ):
            address = address[:-1]
        yield match.start(), address


def typed_addresses(texts: Iterable[str]) -> set[str]:
    parsed = (parse_address(found) for text in texts for _, found in find_addresses(text))
    return {address.url for address in parsed if address}
