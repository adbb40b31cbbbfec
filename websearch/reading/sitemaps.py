"""The pages that a sitemap lists, in the XML format of sitemaps.org."""

import asyncio
import gzip
import zlib
from io import BytesIO
from xml.parsers import expat

from core.addresses import MAX_URL, parse_address
from documents.base import MAX_BYTES, MAX_MEGABYTES, UnreadableDocument
from websearch.reading.pages import download
from websearch.sites import Rules

MAX_SITEMAPS = 50
MAX_DEPTH = 20
TIMEOUT_SECONDS = 120

NOT_A_SITEMAP = "This is not an XML sitemap, or it is damaged. A site's is usually at /sitemap.xml."


async def sitemap_addresses(url: str, rules: Rules, *, limit: int) -> list[str]:
    """In order and without repeats. Pages on other sites, or that the rules exclude, are left out."""
    try:
        async with asyncio.timeout(TIMEOUT_SECONDS):
            return await _collect(url, rules, limit)
    except TimeoutError:
        raise UnreadableDocument(
            f"The sitemaps took over {TIMEOUT_SECONDS} seconds to read. Use one of them."
        ) from None


async def _collect(url: str, rules: Rules, limit: int) -> list[str]:
    sitemaps, site = [url], ""
    pages: dict[str, None] = {}
    # A sitemap index appends to `sitemaps` during the loop. One failed sitemap fails them all, because a
    # refresh would otherwise treat its pages as deleted.
    for count, sitemap in enumerate(sitemaps, 1):
        found = await download(sitemap, rules)
        site = site or found.site
        if not _same_site(found.site, site):
            raise UnreadableDocument(
                "A sitemap in the index redirects to another site. Add that one on its own."
            )
        parsed = await asyncio.to_thread(_ParsedSitemap, found.data, site, rules)
        pages |= parsed.pages
        sitemaps += [each for each in parsed.sitemaps if each not in sitemaps]
        if len(sitemaps) > MAX_SITEMAPS + 1:
            raise UnreadableDocument(f"The index lists over {MAX_SITEMAPS} sitemaps. Use one of them.")
        if len(pages) > limit:
            number = f"at least {len(pages):,}" if count < len(sitemaps) else f"{len(pages):,}"
            raise UnreadableDocument(
                f"The sitemap lists {number} pages and the limit is {limit:,}. Use a smaller one."
            )
    if not pages:
        raise UnreadableDocument(
            "The sitemap lists no pages that are on its own site and pass the site rules."
        )
    return list(pages)


def _same_site(host: str, site: str) -> bool:
    return host.removeprefix("www.") == site.removeprefix("www.")


class _ParsedSitemap:
    """The usable addresses in one file. No tree is built, so memory follows the number of addresses."""

    def __init__(self, data: bytes, site: str, rules: Rules) -> None:
        self.site, self.rules = site, rules
        self.pages: dict[str, None] = {}
        self.sitemaps: dict[str, None] = {}
        self.path: list[str] = []
        self.text: list[str] = []
        parser = expat.ParserCreate()
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self.text.append
        parser.EntityDeclHandler = self._refuse
        try:
            # Many generators print a blank line before the XML declaration.
            parser.Parse(_unzipped(data).lstrip(), True)
        except (expat.ExpatError, OSError, EOFError, zlib.error, ValueError, LookupError):
            raise UnreadableDocument(NOT_A_SITEMAP) from None

    def _start(self, tag: str, attributes: object) -> None:
        self.path.append(tag.rpartition(":")[2])
        self.text.clear()
        if self.path[0] not in ("urlset", "sitemapindex") or len(self.path) > MAX_DEPTH:
            self._refuse()

    def _end(self, tag: str) -> None:
        # The whole path is compared, because an image has a <loc> too.
        if self.path == ["urlset", "url", "loc"]:
            self._add(self.pages)
        elif self.path == ["sitemapindex", "sitemap", "loc"]:
            self._add(self.sitemaps)
        self.path.pop()

    def _add(self, addresses: dict[str, None]) -> None:
        address = parse_address("".join(self.text).strip().partition("#")[0])
        if not address or len(address.url) > MAX_URL:
            return
        if _same_site(address.host, self.site) and self.rules.allows(address.host):
            addresses[address.url] = None

    def _refuse(self, *details: object) -> None:
        raise UnreadableDocument(NOT_A_SITEMAP)


def _unzipped(data: bytes) -> bytes:
    if data.startswith(b"\x1f\x8b"):
        data = gzip.GzipFile(fileobj=BytesIO(data)).read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise UnreadableDocument(f"The sitemap unpacks to over {MAX_MEGABYTES} MB. Use a smaller one.")
    return data
