"""A reply's claims, each with the passage behind it, as they are stored."""

from typing import Any

from django.conf import settings

from conversations.claims.check import Claim, check_claims
from conversations.claims.fragment import text_fragment
from conversations.claims.source import IndexedSource
from conversations.engine.sources import Source

FROM_EARLIER = "This source was read for an earlier reply, and what was kept of it does not say this."
_STORED_FIELDS = (
    "text",
    "sources",
    "markers",
    "support",
    "reason",
    "passage",
    "passage_source",
    "marks",
    "place",
)


def claims_of(text: str, cited: list[Source]) -> list[dict[str, Any]]:
    """Also notes in each source which of its pages are cited."""
    claims = []
    indexed = [IndexedSource(source.title, source.passages, source.places) for source in cited]
    for claim in check_claims(text, indexed):
        sources = [cited[number - 1] for number in claim.sources]
        stored = {name: getattr(claim, name) for name in _STORED_FIELDS} | {"link": "", "page": None}
        if claim.support == "doubtful" and all(source.from_earlier for source in sources):
            stored["reason"] = FROM_EARLIER
        for number, page in claim.named_pages:
            cited[number - 1].cite_page(page)
        if claim.passage_source:
            stored |= _quotation(claim, cited[claim.passage_source - 1])
        claims.append(stored)
    return claims


def _quotation(claim: Claim, source: Source) -> dict[str, Any]:
    page = claim.place.page if claim.place and source.has_pages else None
    if page:
        source.cite_page(page)
    if source.kind == "web" and not settings.KEEP_QUOTATIONS:
        return {"page": page, "passage": "", "marks": []}
    if source.kind == "attachment" and claim.place:
        shown, start = claim.place
        mark = "" if start is None else f"&mark={start}-{start + len(claim.passage)}#mark"
        return {"page": page, "link": f"{source.link}?page={shown}{mark}"}
    # A browser finds a passage by its words only in HTML.
    return {"page": page, "link": text_fragment(source.url, claim.passage) if source.url and not page else ""}
