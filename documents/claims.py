"""How a stored claim is shown, and where it is in its reply's Markdown."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

from markdown_it.token import Token

from documents.sentences import MARKER

StoredClaim = Mapping[str, Any]
State = Literal["confirmed", "partly", "unsupported", "unconfirmed"]

LABELS: dict[State, str] = {
    "confirmed": "Confirmed",
    "partly": "Partly supported",
    "unsupported": "Not supported",
    "unconfirmed": "Only figures checked",
}


def state_of(claim: StoredClaim) -> State:
    """Figures alone never confirm a claim, and no verdict clears a wrong figure."""
    if claim["support"] == "found":
        return "confirmed" if claim.get("verdict") == "full" else "unconfirmed"
    return (
        "partly" if (claim.get("verdict"), claim.get("checked_by")) == ("partial", "model") else "unsupported"
    )


def plain_text(token: Token) -> str:
    """A claim's `spans` count these characters."""
    if token.type == "marker":
        return MARKER
    return "\n" if token.type in ("softbreak", "hardbreak") else token.content.replace(MARKER, "\ufffd")


def attach_claims(tokens: Sequence[Token], claims: Sequence[StoredClaim]) -> None:
    """Sets `meta["claim"]` to a claim's index on its markers and its text, which is cut where it ends."""
    # Claims are in text order, and each one owns the next claim["markers"] markers.
    owners = (index for index, claim in enumerate(claims) for _ in range(claim["markers"]))
    spans = defaultdict(list)
    for index, claim in enumerate(claims):
        for block, start, end in claim.get("spans", ()):  # 0.1.0 stored none.
            spans[block].append((start, end, index))
    for block, token in enumerate(tokens):
        if token.children:
            if block in spans:
                token.children = list(_cut(token.children, spans[block][::-1]))
            for marker in (child for child in token.children if child.type == "marker"):
                marker.meta["claim"] = next(owners, None)


def _cut(tokens: list[Token], spans: list[tuple[int, int, int]]) -> Iterator[Token]:
    """`spans` has the next one last."""
    end = 0
    for token in tokens:
        start, end = end, end + len(plain_text(token))
        while start < end:
            while spans and spans[-1][1] <= start:
                spans.pop()
            left, right, index = spans[-1] if spans else (end, end, None)
            stop = min(right if left <= start else left, end) if token.type == "text" else end
            piece = token.copy(meta=token.meta | {"claim": index if left <= start else None})
            if token.type == "text":
                piece.content = token.content[start - end : stop - end or None]
            yield piece
            start = stop
        if not plain_text(token):
            yield token
