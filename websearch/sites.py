"""Site names, and the allow and block rules. Hosts are parsed as a browser parses them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from ada_url import URL, HostType

if TYPE_CHECKING:
    from publicsuffixlist import PublicSuffixList


_SCHEME = re.compile(r"^(?:https?|\*)://", re.I)
_LABEL = re.compile(r"[a-z0-9_](?:[a-z0-9_-]{0,61}[a-z0-9_])?")
_SEPARATORS = re.compile(r"[\s,;，、]+")


class NotASite(ValueError):
    def __init__(self, typed: str, reason: str, suggestion: str = "") -> None:
        self.typed, self.reason, self.suggestion = typed[:100], reason, suggestion
        offer = f" Use {suggestion} for the whole site." if suggestion else ""
        super().__init__(f"Not a site name: {self.typed} ({reason}).{offer}")


def clean_site(typed: str) -> str:
    """Normalizes user input to a host name for a site list. Raises NotASite."""
    typed = typed.strip()
    name, rest = re.split(r"(?=[/?#\\])|$", _SCHEME.sub("", typed), maxsplit=1)
    host = _clean_host(name.removeprefix("*.").removeprefix("."), typed)
    if rest not in ("", "/", "/*"):
        raise NotASite(typed, "it has a path, and a rule covers a whole site", suggestion=host)
    return host


def _clean_host(name: str, typed: str) -> str:
    if "*" in name:
        raise NotASite(typed, "a * can only stand at the start, as in *.example.com")
    if re.search(r"\s", name):
        # A browser drops tabs and line breaks, which would join two names into a third.
        raise NotASite(typed, "it has a space or a line break")
    if "@" in name:
        raise NotASite(typed, "it has an @")
    if ":" in name:
        raise NotASite(typed, "it has a port, a scheme other than http(s), or is an IP address")
    try:
        url = URL(f"http://{name}/")
    except ValueError:
        raise NotASite(typed, "a browser could not open it") from None
    host = url.hostname.removesuffix(".")
    if url.host_type != HostType.DEFAULT:
        raise NotASite(typed, "it is an IP address")
    if host == "localhost" or host.endswith(".localhost"):
        raise NotASite(typed, "it is not on the web")
    if len(host) > 253 or not all(_LABEL.fullmatch(label) for label in host.split(".")):
        raise NotASite(typed, "a browser could not open it")
    if "." not in host and not _is_public_suffix(host):
        raise NotASite(typed, "it has no ending such as .com")
    while host.startswith("www.") and "." in host[4:] and not _is_public_suffix(host[4:]):
        host = host[4:]
    return host


def _is_public_suffix(name: str) -> bool:
    # The reserved TLDs count too, though the Public Suffix List omits them.
    return name in ("example", "test", "invalid") or bool(_public_suffix_list().is_public(name))


@cache
def _public_suffix_list() -> "PublicSuffixList":
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList(accept_unknown=False)


def split_sites(text: str) -> list[str]:
    """The entries of a typed or pasted list."""
    return [part for part in _SEPARATORS.split(text) if part]


def clean_sites(typed: Iterable[str]) -> tuple[list[str], list[NotASite]]:
    """The entries in order, without blanks and repeats, and those that were refused."""
    sites: dict[str, None] = {}
    refused = []
    for entry in filter(str.strip, typed):
        try:
            sites[clean_site(entry)] = None
        except NotASite as error:
            refused.append(error)
    return list(sites), refused


def parent_domains(host: str) -> Iterator[str]:
    """The host and its parent domains: a.b.c, b.c, c."""
    while host:
        yield host
        host = host.partition(".")[2]


def matching_site(host: str, entries: frozenset[str]) -> str | None:
    """The entry that is the host or one of its parent domains, if any."""
    return next((name for name in parent_domains(host) if name in entries), None)


@dataclass(frozen=True, slots=True)
class Rules:
    """A host passes if no block covers it and every allow list does."""

    blocked: frozenset[str] = frozenset()
    allow_lists: tuple[frozenset[str], ...] = ()

    def narrowed(self, *, only: Iterable[str] = (), never: Iterable[str] = ()) -> "Rules":
        allowed = frozenset(only)
        return Rules(self.blocked.union(never), self.allow_lists + ((allowed,) if allowed else ()))

    def __and__(self, other: "Rules") -> "Rules":
        return Rules(self.blocked | other.blocked, self.allow_lists + other.allow_lists)

    def allows(self, host: str) -> bool:
        return not matching_site(host, self.blocked) and all(
            matching_site(host, each) for each in self.allow_lists
        )

    def allows_all(self, hosts: Iterable[str]) -> bool:
        return all(map(self.allows, hosts))

    def common_sites(self) -> tuple[str, ...]:
        """The intersection of the allow lists. It ignores blocks, which must not leak to the provider."""
        candidates = frozenset().union(*self.allow_lists)
        return tuple(
            sorted(c for c in candidates if all(matching_site(c, each) for each in self.allow_lists))
        )
