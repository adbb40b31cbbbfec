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
    """Such as "report.pdf, p. 41". Without `page`, it names every page that is cited."""
    pages = [page] if page else source.get("pages")
    if not pages:
        return source["title"]
    return f"{source['title']}, {'p.' if len(pages) == 1 else 'pp.'} {', '.join(map(str, pages))}"


def link(source: StoredSource, page: int | None = None) -> str:
    """Where it opens, or "" if nowhere."""
    address = source.get("link") or source["url"]
    if not (page := page or next(iter(source.get("pages", ())), None)):
        return address
    if source.get("kind") == "attachment":
        return f"{address}?page={page}"
    if source.get("kind") == "file":
        return f"{address}#p-{page}"
    return f"{address.partition('#')[0]}#page={page}" if address else ""


def for_readers(source: StoredSource) -> dict[str, Any]:
    names = {"origin": origin(source), "label": label(source), "is_web": bool(source["site"])}
    return {**source, **names, "href": link(source)}
