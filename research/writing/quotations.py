"""Which of a watch's quotations have gone from their pages since its owner was last told."""

from collections.abc import Sequence
from dataclasses import dataclass

from agents.llm.base import Json
from conversations.claims.figures import reason_to_doubt
from conversations.claims.source import Comparison, IndexedSource
from conversations.engine.recheck import recheck
from conversations.models import Reply
from core.threads import in_org
from documents.claims import StoredClaim
from websearch.fetch import PageCache

PASSAGES_LOOKED_IN = 3

# The address and the text of each quotation that the owner knows to have gone.
Reported = set[tuple[str, str]]


@dataclass(frozen=True, slots=True)
class GoneQuotation:
    claim: StoredClaim
    url: str
    site: str

    def as_json(self) -> Json:
        now = "now" if self.claim["now"] == "missing" else "page_cannot_be_read"
        return {
            "url": self.url,
            "site": self.site,
            "was": self.claim["passage"],
            now: self.claim["now_detail"],
        }

    def has_another_figure(self, pages: PageCache) -> bool:
        """Whether the page now has a different figure in its place, and the old one nowhere near."""
        text, was, now = (self.claim[name] for name in ("text", "passage", "now_detail"))
        page = pages.get(self.url)
        if not (page and _was_on_page(self.claim) and any(map(str.isdigit, now))) or _doubt(text, [was]):
            return False
        near = [each.text for each in page.document.matches(f"{text} {was}")[:PASSAGES_LOOKED_IN]]
        return _doubt(text, [now, *near]).startswith("The figure")


async def find_gone(told: Sequence[Reply], reported: Reported, pages: PageCache) -> list[GoneQuotation]:
    """`told` are the answers that the owner knows of. A later one may not cite all that an earlier did."""
    known = set(reported)
    gone = []
    for reply in told:
        await recheck(reply.org_id, reply.id, pages)
        await in_org(reply.org_id, reply.refresh_from_db)
        for claim in reply.claims:
            if claim.get("now") == "missing" or (claim.get("now") == "unreachable" and _was_on_page(claim)):
                source = reply.sources[claim["passage_source"] - 1]
                if (key := (source["url"], claim["passage"])) not in known:
                    known.add(key)
                    gone.append(GoneQuotation(claim, source["url"], source["site"]))
    return gone


def _was_on_page(claim: StoredClaim) -> bool:
    """Otherwise it is from a search result, and may never have been."""
    return bool(claim.get("place"))


def _doubt(claim: str, passages: list[str]) -> str:
    return reason_to_doubt(Comparison(claim, [IndexedSource("", passages)]))
