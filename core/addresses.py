"""Parses URLs as a browser does, and finds them in text."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ada_url import URL

# Quotation marks, direction marks and the punctuation of other scripts end an address.
_ENDS = "“”„«»‹›\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069。，、；：？！「」『』（）【】《》〈〉،؛؟।"
_ADDRESS = re.compile(rf"https?://[^\s<>\"`{_ENDS}]+", re.I)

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
        yield match.start(), _without_trailing_punctuation(match[0][:MAX_URL])


def _without_trailing_punctuation(address: str) -> str:
    """A closing bracket belongs to the address if it closes one in it."""
    core = address.rstrip(".,;:!?'*_)]‘’…–—")
    ending, end = address[len(core) :], 0
    for opening, closing in ("()", "[]"):
        unclosed = max(core.count(opening) - core.count(closing), 0)
        after_the_last = ending.split(closing, unclosed)[-1]
        end = max(end, len(ending) - len(after_the_last))
    return core + ending[:end]


def without_addresses(text: str) -> str:
    return _ADDRESS.sub(lambda match: match[0][len(_without_trailing_punctuation(match[0])) :], text)


def typed_addresses(texts: Iterable[str]) -> set[str]:
    return {address.url for address in addresses_in(texts)}


def addresses_in(texts: Iterable[str]) -> list[Address]:
    found = dict.fromkeys(url for text in texts for _, url in find_addresses(text))
    return list(filter(None, map(parse_address, found)))
