"""What a reply says of its sources and claims when it is handed to someone, in Word or in print."""

from dataclasses import dataclass
from datetime import UTC, datetime

from conversations.models import Reply, Status
from conversations.summary import ShownClaim, check_summary, noted_claims, recheck_summary, shown_claims
from documents import citing


@dataclass(frozen=True, slots=True)
class Reference:
    title: str
    url: str
    # What follows the title and address.
    details: str
    hash_line: str


@dataclass(frozen=True, slots=True)
class Entry:
    """A claim in the appendix."""

    claim: ShownClaim
    # Its quotation's, or all that it cites.
    references: list[Reference]


@dataclass(frozen=True, slots=True)
class Handout:
    reply: Reply

    @property
    def warnings(self) -> list[str]:
        is_cut = self.reply.status != Status.DONE
        return ["This answer was not finished."] if is_cut else []

    @property
    def summary(self) -> list[str]:
        reply = self.reply
        lines = [check_summary(reply.claims, reply.check_status)] if reply.claims else []
        if reply.rechecked_at:
            lines.append(f"Checked again on {_day(reply.rechecked_at)}. {recheck_summary(reply.claims)}")
        return lines

    @property
    def noted(self) -> list[ShownClaim]:
        return noted_claims(self.reply.claims)

    @property
    def references(self) -> list[Reference]:
        return [self.reference(source["number"]) for source in self.reply.sources]

    @property
    def entries(self) -> list[Entry]:
        entries = []
        for claim in shown_claims(self.reply.claims):
            quoted, page = claim.stored["passage_source"], claim.stored.get("page")
            numbers = [quoted] if quoted else claim.stored["sources"]
            entries.append(Entry(claim, [self.reference(number, page, with_hash=True) for number in numbers]))
        return entries

    def reference(self, number: int, page: int | None = None, *, with_hash: bool = False) -> Reference:
        source = self.reply.sources[number - 1]
        snapshot = source.get("snapshot") or {}
        kept_on = _day(datetime.fromisoformat(snapshot["read_at"])) if snapshot else ""
        is_later = "by" in snapshot
        # Without a snapshot from that time, it is not known that more than a search result was seen.
        when = f"read {kept_on}" if snapshot and not is_later else f"retrieved {_day(self.reply.created_at)}"
        details = (
            "" if source["url"] else citing.location(source),
            citing.pages(source, page),
            when,
        )
        copy = f"the page as read later, on {kept_on}" if is_later else "the page as read"
        digest = f"SHA-256 of {copy}: {snapshot['sha256']}" if snapshot and with_hash else ""
        return Reference(source["title"], source["url"], ", ".join(filter(None, details)), digest)


def _day(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d}"
