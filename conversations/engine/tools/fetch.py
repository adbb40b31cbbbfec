"""Reading web pages."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from functools import partial

from django.template.defaultfilters import pluralize

from agents.llm.base import Json
from conversations.engine import snapshots
from conversations.engine.context import AgentRun, ToolError
from conversations.engine.gate import Effect, Exposure
from conversations.engine.offers import DocumentOffer
from conversations.engine.sources import Source
from conversations.engine.tools.base import Arguments, Tool, schema, texts
from conversations.engine.tools.reading import FIND_AND_PAGES, Wanted, report_when_given
from conversations.engine.tools.search import reporting_refusal, search_context
from core.addresses import MAX_URL, Address, addresses_in, parse_address, with_scheme
from core.text import one_line
from core.threads import compute, in_org
from websearch.fetch import MAX_URLS_PER_CALL, FetchedPage, FetchFailure, fetch, without_fragment

MAX_DOWNLOADS_PER_REPLY = 15
NOT_GIVEN = "You can open only an address that a person typed or a search returned."
TOO_MANY = f"You can read {MAX_URLS_PER_CALL} pages a call and {MAX_DOWNLOADS_PER_REPLY} a reply."
_BARE_ADDRESS = re.compile(r"""(?<![^\s(<"'`“„«‘])[\w-]++(?:\.[\w-]++)++(?![@.][\w-])\S*""")
# Where an address may end, or start, in writing that has no spaces. It may also go on.
_UNSPACED = "—\u0e00-\u0e7f\u3000-\u9fff\uac00-\ud7af\uff00-\uffef"
_CHANGE_OF_SCRIPT = re.compile(f"(?<=[!-~])(?=[{_UNSPACED}])|(?<=[{_UNSPACED}])(?=[!-~])")


def read_urls(arguments: Arguments) -> list[str]:
    urls = [one_line(url)[:MAX_URL] for url in (arguments.texts("urls") or arguments.texts("url"))[:50]]
    if not any(urls):
        raise ToolError("invalid_arguments", "`urls` is required, as a list of addresses.")
    return list(dict.fromkeys(with_scheme(url) for url in urls if url))


async def web_fetch(run: AgentRun, arguments: Arguments) -> Json:
    wanted = Wanted.of(arguments)
    urls, failed = await _permitted(
        run, read_urls(arguments), fresh=bool(arguments.choice("fresh", ["true"]))
    )
    step = run.draft.step("web_fetch", f"Reading {len(urls)} page{pluralize(urls)}")
    with reporting_refusal(run, step, "Could not read the web"):
        pages, unread = await fetch(search_context(run), urls, run.message.pages)
    failed += unread
    offers = []
    for page in pages:
        try:
            selection = await wanted.select(
                run.message.org_id, page.document, question=run.question, fragment=page.fragment
            )
        except ToolError as error:
            failed.append(FetchFailure(page.url, error.detail))
        else:
            run.message.gate.saw(Exposure.EXPOSED, [page.site])
            source = step.add_source(source_of(page))
            source.page = source.page if page.is_kept else page
            offers.append(DocumentOffer(source, selection, kept_at=page.read_at if page.is_kept else None))
    step.end(
        "succeeded" if offers else "failed",
        _describe(offers)[0] if offers else "Could not read the page",
        sites=[offer.source.site for offer in offers],
        remark=" ".join(dict.fromkeys(each.reason.replace("You can", "An agent can") for each in failed)),
    )
    report_when_given(step, offers, partial(_describe, offers))
    return {"results": offers, "failed": [asdict(each) for each in failed]}


def source_of(page: FetchedPage) -> Source:
    return Source(page.url, page.site, page.title, has_pages=page.document.has_pages)


def _describe(offers: Sequence[DocumentOffer]) -> list[str]:
    """It names no site: a reply stores only those that it cites."""
    remarks = list(dict.fromkeys(offer.document.unread for offer in offers))
    remarks += {f"As kept on {each.kept_at:%Y-%m-%d}, with no download." for each in offers if each.kept_at}
    if len(offers) == 1:
        return [f"Read {offers[0].extent or '1 page'}", *remarks]
    if not any(offer.extent for offer in offers):
        return [f"Read {len(offers)} pages", *remarks]
    return [f"Read {len(offers)} documents: {'; '.join(each.extent or 'all' for each in offers)}", *remarks]


async def _permitted(
    run: AgentRun, requested: list[str], *, fresh: bool
) -> tuple[list[str], list[FetchFailure]]:
    given = await compute(run.message.org_id, sum(map(len, run.reply.user_texts)), _given_addresses, run)
    urls: list[str] = []
    failed = []
    for each in requested:
        # Use the URL as it was given: a #fragment added by the model could leak data through the link.
        address = parse_address(each)
        url = (given.get(address.url) or given.get(without_fragment(address.url))) if address else None
        if url is None:
            failed.append(FetchFailure(each, NOT_GIVEN))
        elif url not in urls:
            is_new = not await _is_at_hand(run, url, fresh=fresh)
            if len(urls) >= MAX_URLS_PER_CALL or (is_new and run.reply.downloads >= MAX_DOWNLOADS_PER_REPLY):
                failed.append(FetchFailure(url, TOO_MANY))
            else:
                urls.append(url)
                run.reply.downloads += is_new
    return urls, failed


async def _is_at_hand(run: AgentRun, url: str, *, fresh: bool) -> bool:
    """A page that was cited earlier is read from its snapshot, unless the model wants it as it is now."""
    cache, address = run.message.pages, without_fragment(url)
    if fresh and (page := cache.get(url)) and page.is_kept:
        cache.forget(url)
    kept = [s.snapshot for s in run.draft.sources.shown if s.snapshot and without_fragment(s.url) == address]
    if kept and not (fresh or cache.get(url)):
        latest = max(kept, key=lambda snapshot: snapshot["read_at"])
        if page := await in_org(run.message.org_id, snapshots.load, latest["id"]):
            cache.add(replace(page, url=address))
    return bool(cache.get(url))


def _given_addresses(run: AgentRun) -> dict[str, str]:
    """The URLs that may be fetched, by themselves and without fragment. Any other could leak data."""
    urls = [*sorted(run.draft.sources.addresses), *(each.url for each in written_in(run.reply.user_texts))]
    # Without its fragment, an address stands for the one that was typed last.
    return {url: url for url in urls} | {without_fragment(url): url for url in urls}


def written_in(texts: Iterable[str]) -> Iterator[Address]:
    """Whatever a person may have meant as an address."""
    for message in texts:
        for text in dict.fromkeys((_CHANGE_OF_SCRIPT.sub(" ", message), message)):
            # People often leave out the https://.
            bare = dict.fromkeys(_BARE_ADDRESS.findall(text))
            yield from addresses_in(
                [*(f"{scheme}://{word}" for word in bare for scheme in ("http", "https")), text]
            )


_FRESH = {
    "type": "boolean",
    "description": "True downloads a page that was cited earlier, instead of reading the kept copy.",
}
WEB_FETCH = Tool(
    "web_fetch",
    "Read web pages and documents: addresses that a person gave you or a search returned. Of a long one you "
    "get only a part, so say what to `find`. You can consult the same address again.",
    schema({"urls": texts(f"Up to {MAX_URLS_PER_CALL} addresses.")}, **FIND_AND_PAGES, fresh=_FRESH),
    web_fetch,
    Effect.READS_WEB,
)
