"""How a cited source is named and linked. A source here is the JSON that a reply stores."""

from collections.abc import Mapping
from typing import Any

StoredSource = Mapping[str, Any]

_ORIGINS = {"attachment": "Attached file", "file": "Project file"}


def origin(source: StoredSource) -> str:
    """Its site, or what kind of document it is."""
    return source["site"] or _ORIGINS.get(source.get("kind", ""), "Own knowledge")


def location(source: StoredSource) -> str:
    """For plain text, where a link to a page of Citewell would lead nowhere."""
    return source["url"] or origin(source).lower()


def label(source: StoredSource, page: int | None = None) -> str:
    """Such as "report.pdf, p. 41"."""
    return ", ".join(filter(None, (source["title"], pages(source, page))))


def pages(source: StoredSource, page: int | None = None) -> str:
    """Without `page`, it names every page that is cited."""
    numbers = [page] if page else source.get("pages")
    return f"{'p.' if len(numbers) == 1 else 'pp.'} {', '.join(map(str, numbers))}" if numbers else ""


def page_of(source: StoredSource, named: int | None, claim: Mapping[str, Any] | None) -> int | None:
    """The page that a marker cites: the one written after it, or else that of its claim's quotation."""
    if named in source.get("pages", ()):
        return named
    return claim.get("page") if claim and claim["passage_source"] == source["number"] else None


def link(source: StoredSource, page: int | None = None) -> str:
    """Where it opens, or "" if nowhere."""
    address = source.get("link") or source["url"]
    if not (page := page or next(iter(source.get("pages", ())), source.get("opens_at"))):
        return address
    if source.get("kind") == "attachment":
        return f"{address}?page={page}"
    if source.get("kind") == "file":
        return f"{address}#p-{page}"
    return f"{address.partition('#')[0]}#page={page}" if address else ""


def for_readers(source: StoredSource) -> dict[str, Any]:
    names = {"origin": origin(source), "label": label(source), "is_web": bool(source["site"])}
    return {**source, **names, "href": link(source)}
