from itertools import chain
from uuid import UUID

from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render

from conversations.evidence import access
from conversations.export.handout import Handout
from conversations.models import Snapshot
from conversations.viewer import page_context
from core.paging import parse_int
from documents.claims import StoredClaim
from documents.quoting import find_quotation, parts_of
from orgs.auth import MemberRequest, member_page


@member_page
def snapshot(request: MemberRequest, id: UUID) -> HttpResponse:
    found = access.snapshot(request.member, id)
    context = page_context(request, found) | {"snapshot": found, "is_missing": "missing" in request.GET}
    return render(request, "conversations/snapshot.html", context)


@member_page
def cited_passage(request: MemberRequest, id: UUID, number: int) -> HttpResponse:
    """Leads to a source's snapshot, at the quotation of `?claim=`, or else at its first."""
    reply = access.reply(request.member, id)
    if not (kept := next((each.get("snapshot") for each in reply.sources if each["number"] == number), None)):
        raise Http404("No copy of this page was kept.")
    found, index = access.snapshot(request.member, kept["id"]), parse_int(request.GET.get("claim"), -1)
    claims = reply.claims[index : index + 1] if index >= 0 else reply.claims
    quoted = next((each for each in claims if each["passage"] and each["passage_source"] == number), None)
    return redirect(f"/snapshots/{found.id}/{_place_of(quoted, found) if quoted else ''}")


def _place_of(claim: StoredClaim, snapshot: Snapshot) -> str:
    """A quotation from a search result has no place of its own, and may not be on the page at all."""
    quotation, (own_page, start) = (
        max(parts_of(claim["passage"]) or [""], key=len),
        claim.get("place") or (0, 0),
    )
    pages = snapshot.pages.order_by("number").values_list("number", "text")
    at_own_place = ((number, text, start or 0) for number, text in pages.filter(number=own_page))
    anywhere = ((number, text, 0) for number, text in pages.iterator(chunk_size=50))
    for number, text, at in chain(at_own_place, anywhere):
        if span := find_quotation(quotation, text, at):
            return f"?page={number}&mark={span[0]}-{span[1]}#mark"
    return "?missing"


@member_page
def handout(request: MemberRequest, id: UUID) -> HttpResponse:
    """The reply alone, to print or to copy."""
    reply = access.reply(request.member, id)
    return render(request, "conversations/handout.html", {"reply": reply, "handout": Handout(reply)})
