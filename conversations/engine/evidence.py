"""A reply's claims, each with the passage behind it, as they are stored."""

from dataclasses import fields
from typing import Any

from django.conf import settings

from conversations.claims.check import check_claims
from conversations.claims.fragment import text_fragment
from conversations.claims.source import IndexedSource
from conversations.engine.sources import Source

FROM_EARLIER = "This source was read for an earlier reply, and what was kept of it does not say this."


def claims_of(text: str, cited: list[Source]) -> list[dict[str, Any]]:
    claims = []
    for claim in check_claims(text, [IndexedSource(source.title, source.passages) for source in cited]):
        sources = [cited[number - 1] for number in claim.sources]
        stored = {field.name: getattr(claim, field.name) for field in fields(claim)} | {"link": ""}
        if claim.support == "doubtful" and all(source.from_earlier for source in sources):
            stored["reason"] = FROM_EARLIER
        quoted = cited[claim.passage_source - 1] if claim.passage_source else None
        if quoted and not quoted.document and not settings.KEEP_QUOTATIONS:
            stored |= {"passage": "", "marks": []}
        elif quoted and quoted.url:
            stored["link"] = text_fragment(quoted.url, claim.passage)
        claims.append(stored)
    return claims
