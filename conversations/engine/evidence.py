"""A reply's claims, each with the passage behind it, as they are stored."""

from typing import Any

from django.conf import settings

from conversations.claims.check import Claim, check_claims
from conversations.claims.passage import closest_excerpt
from conversations.claims.source import Comparison, IndexedSource
from conversations.engine.sources import Source
from documents.claims import StoredClaim
from documents.passages import Place
from documents.text_fragment import text_fragment

FROM_EARLIER = "This source was read for an earlier reply, and what was kept of it does not say this."
REASONS = {"partial": "The source supports only a part of this.", "none": "The source does not say this."}


def indexed(source: Source) -> IndexedSource:
    return IndexedSource(source.title, source.passages, source.places)


def claims_of(text: str, cited: list[Source]) -> list[Claim]:
    return check_claims(text, [indexed(source) for source in cited]) if cited else []


def to_stored(claims: list[Claim], cited: list[Source]) -> list[dict[str, Any]]:
    """Also notes in each source which of its pages are cited."""
    for source in cited:
        source.cited_pages.clear()
    return [_stored(claim, cited) for claim in claims]


def further_quotations(claims: list[Claim], cited: list[Source]) -> dict[int, str]:
    """By number, for the list of sources: a quotation from each that gave none of the claims its own."""
    quoted = {claim.sources[claim.excerpt.source] for claim in claims if claim.excerpt.source is not None}
    found: dict[int, str] = {}
    for claim in claims:
        for number, source in zip(claim.sources, claim.comparison.sources, strict=False):
            if number not in found and number not in quoted:
                found[number] = closest_excerpt(Comparison(claim.statement.text, [source])).text
    return {n: text for n, text in found.items() if settings.KEEP_QUOTATIONS or cited[n - 1].kind != "web"}


def place_of(stored: StoredClaim) -> Place | None:
    return Place(*stored["place"]) if stored.get("place") else None


def reason_of(claim: Claim) -> str:
    return claim.doubt or REASONS.get(claim.verdict or "", "")


def _stored(claim: Claim, cited: list[Source]) -> dict[str, Any]:
    for number, page in claim.statement.markers:
        cited[number - 1].cite_page(page or 0)
    reason = reason_of(claim)
    is_from_earlier = all(cited[number - 1].from_earlier for number in claim.sources)
    quoted = None if claim.excerpt.source is None else claim.sources[claim.excerpt.source]
    stored = {
        "text": claim.text,
        "spans": claim.statement.spans,
        "sources": claim.sources,
        "markers": len(claim.statement.markers),
        "support": "doubtful" if reason else "found",
        "reason": FROM_EARLIER if reason and is_from_earlier else reason,
        "verdict": claim.verdict,
        "checked_by": "model" if claim.verdict and not claim.doubt else "figures",
        "passage": claim.excerpt.text,
        "passage_source": quoted,
        "marks": claim.excerpt.marks,
        "place": claim.excerpt.place,
        "link": "",
        "page": None,
    }
    return stored | _quotation(claim, cited[quoted - 1]) if quoted else stored


def _quotation(claim: Claim, source: Source) -> dict[str, Any]:
    text, _, _, place = claim.excerpt
    page = place.page if place and source.has_pages else None
    source.cite_page(page or 0)
    if source.kind == "web" and not settings.KEEP_QUOTATIONS:
        return {"page": page, "passage": "", "marks": []}
    if source.kind == "attachment" and place:
        mark = "" if place.start is None else f"&mark={place.start}-{place.start + len(text)}#mark"
        source.opens_at = source.opens_at or place.page
        return {"page": page, "link": f"{source.link}?page={place.page}{mark}"}
    # A browser finds a passage by its words only in HTML.
    return {"page": page, "link": text_fragment(source.url, text) if source.url and not page else ""}
