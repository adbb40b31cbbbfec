"""What the checks found in a reply, in a line or two. Pages and every export use the same words."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.template.defaultfilters import pluralize

from conversations.models import Check
from documents.claims import LABELS, State, StoredClaim, state_of

_COUNTED: dict[State, str] = {"confirmed": "confirmed", "partly": "partly", "unsupported": "not supported"}
_UNLESS_DONE: dict[str, str] = {
    Check.OFF: "Only figures were checked.",
    Check.PENDING: "Only figures have been checked so far.",
    Check.FAILED: "The second reading failed, so only figures were checked.",
}
_NOW = {
    "present": "still there",
    "missing": "no longer there",
    "unreachable": "on a page that could not be read",
}


@dataclass(frozen=True, slots=True)
class ShownClaim:
    index: int
    stored: StoredClaim

    @property
    def state(self) -> State:
        return state_of(self.stored)

    @property
    def label(self) -> str:
        return LABELS[self.state]

    @property
    def finding(self) -> str:
        return " ".join(filter(None, (f"{self.label}.", self.stored["reason"], self.change)))

    @property
    def change(self) -> str:
        """What reading its page again found, unless the quotation is still there."""
        now, detail = self.stored.get("now"), self.stored.get("now_detail")
        if now == "missing":
            return "Its quotation is not on the page now." + (
                f" The closest text is: “{detail}”" if detail else ""
            )
        return f"Its page could not be read again. {detail}" if now == "unreachable" else ""

    @property
    def remark(self) -> str:
        """Empty if nothing is amiss."""
        return self.finding if self.stored["support"] == "doubtful" else self.change


def shown_claims(claims: Sequence[dict[str, Any]]) -> list[ShownClaim]:
    return [ShownClaim(index, claim) for index, claim in enumerate(claims)]


def noted_claims(claims: Sequence[dict[str, Any]]) -> list[ShownClaim]:
    """Those that are doubted, or whose page has changed."""
    return [each for each in shown_claims(claims) if each.remark]


def check_summary(claims: Sequence[StoredClaim], check: str) -> str:
    """Such as "9 claims: 7 confirmed, 1 partly, 1 not supported"."""
    counts = Counter(map(state_of, claims))
    parts = [f"{counts[state]:,} {words}" for state, words in _COUNTED.items() if counts[state]]
    is_judged = check == Check.DONE or any(claim.get("verdict") for claim in claims)
    if is_judged and counts["unconfirmed"]:
        parts.append(f"{counts['unconfirmed']:,} with only figures checked")
    line = f"{len(claims):,} claim{pluralize(claims)}" + (f": {', '.join(parts)}" if parts else "")
    return line if is_judged else f"{line}. {_UNLESS_DONE[check or Check.OFF]}"


def recheck_summary(claims: Sequence[StoredClaim]) -> str:
    counts = Counter(claim["now"] for claim in claims if claim.get("now"))
    parts = [f"{counts[now]:,} {words}" for now, words in _NOW.items() if counts[now]]
    total = counts.total()
    return (
        f"{total:,} quotation{pluralize(total)}: {', '.join(parts)}"
        if total
        else "No quotation was kept to look for"
    )
