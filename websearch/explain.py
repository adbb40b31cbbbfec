"""Explains the effect of the site rules to admins and agent authors."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from billing.models import Subscription
from core.addresses import MAX_URL, parse_address
from websearch.models import Kind, SiteRule
from websearch.policy import org_rules, own_sites
from websearch.site_files import Entry
from websearch.sites import Rules, matching_site

# What follows the colon in example.com:8080 is a port.
_HAS_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d)", re.I)


@dataclass(frozen=True, slots=True)
class AddressVerdict:
    shown: bool
    reason: str


def explain_address(typed: str) -> AddressVerdict:
    url = typed if _HAS_SCHEME.match(typed) else f"https://{typed}"
    address = parse_address(url) if len(url) <= MAX_URL else None
    if address is None:
        return AddressVerdict(False, "It is not a valid http or https address.")
    rules, host = org_rules(), address.host
    allowed_by = matching_site(host, rules.allow_lists[0]) if rules.allow_lists else None
    if own := matching_site(host, frozenset(own_sites())):
        reason = f"{host} is under {own}, one of this installation's own sites."
    elif blocked_by := matching_site(host, rules.blocked):
        precedence = f" A block wins over the allowed site {allowed_by}." if allowed_by else ""
        reason = f"The blocked site {blocked_by} covers {host}.{precedence}"
    elif allowed_by:
        reason = f"The allowed site {allowed_by} covers {host}, and no block does."
    elif rules.allow_lists:
        reason = f"You have allowed sites, and none of them covers {host}."
    else:
        reason = f"No block covers {host}, and there is no list of allowed sites."
    return AddressVerdict(rules.allows(host), reason)


def blocked_among(sites: Iterable[str], rules: Rules) -> list[tuple[str, str]]:
    """(site, blocking rule) for each of the sites that is blocked."""
    return [(site, block) for site in sorted(sites) if (block := matching_site(site, rules.blocked))]


def blocked_allowed_sites() -> list[tuple[str, str]]:
    rules = org_rules()
    return blocked_among(frozenset().union(*rules.allow_lists), rules)


def notes_by_site(entries: list[Entry]) -> dict[str, str]:
    """Each site's first note or, failing that, the note of a refused entry that suggests the site."""
    noted = [entry for entry in reversed(entries) if entry.note]
    return {e.suggestion: e.note for e in noted if e.suggestion} | {e.site: e.note for e in noted if e.site}


@dataclass(slots=True)
class ImportPreview:
    """What adding these entries to a list would do."""

    added: list[Entry] = field(default_factory=list)
    covered: list[tuple[Entry, str]] = field(default_factory=list)
    refused: list[Entry] = field(default_factory=list)
    useless: list[tuple[str, str]] = field(default_factory=list)
    total: int = 0
    limit: int = 0
    is_first_allow_list: bool = False

    @classmethod
    def of(cls, entries: list[Entry], kind: str) -> "ImportPreview":
        present, seen = frozenset(SiteRule.sites(kind)), set()
        preview = cls(limit=Subscription.current().plan.max_sites)
        notes = notes_by_site(entries)
        for entry in entries:
            if not entry.site:
                preview.refused.append(entry)
            elif covered_by := matching_site(entry.site, present):
                preview.covered.append((entry, covered_by))
            elif entry.site not in seen:
                seen.add(entry.site)
                preview.added.append(replace(entry, note=notes.get(entry.site, "")))
        preview.total = len(present) + len(seen)
        preview.is_first_allow_list = kind == Kind.ALLOWED and not present

        new_rules = org_rules().narrowed(never=seen if kind == Kind.BLOCKED else ())
        allowed = seen if kind == Kind.ALLOWED else SiteRule.sites(Kind.ALLOWED)
        preview.useless = blocked_among(allowed, new_rules)
        return preview

    @property
    def over_by(self) -> int:
        return max(self.total - self.limit, 0) if self.added else 0

    @property
    def can_be_confirmed(self) -> bool:
        return not self.over_by and bool(self.added or any(entry.suggestion for entry in self.refused))

    @property
    def cleaned(self) -> list[Entry]:
        return [entry for entry in self.added if entry.typed != entry.site]

    @property
    def as_json(self) -> str:
        return json.dumps({entry.site: entry.note for entry in self.added})
