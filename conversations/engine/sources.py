"""The sources of one reply, with the numbers that the model sees and those that the reader sees."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from core.addresses import parse_address
from documents.passages import DocumentPassage, Place
from websearch.fetch import FetchedPage

Kind = Literal["web", "knowledge", "attachment", "file"]
_STORED_FIELDS = ("url", "site", "title", "age", "kind", "document", "link", "opens_at", "snapshot")


@dataclass(slots=True)
class Source:
    url: str
    site: str
    title: str
    age: str = ""
    # What a model was given of it, which is all that a claim is checked against.
    passages: list[str] = field(default_factory=list)
    kind: Kind = "web"
    # The id of any other kind, which has no site and often no address. A page has one only where a
    # study's steps read different texts at its address.
    document: str = ""
    # The page of Citewell that shows it.
    link: str = ""
    has_pages: bool = False
    places: dict[str, Place] = field(default_factory=dict)
    cited_pages: set[int] = field(default_factory=set)
    # The first page or part that is quoted.
    opens_at: int = 0
    # The web page that was downloaded for this message, and what is stored about its snapshot.
    page: FetchedPage | None = None
    snapshot: dict[str, str] | None = None
    from_earlier: bool = False
    # The model's number for it, once it is shown.
    number: int = 0

    @property
    def key(self) -> str:
        return self.document or self.url

    @property
    def for_model(self) -> dict[str, Any]:
        where = {"site": self.site, "url": self.url, "age": self.age} if self.kind == "web" else {}
        return {"number": self.number, "title": self.title, **where}

    def add_passage(self, text: str, place: Place | None = None) -> None:
        if text not in self.passages:
            self.passages.append(text)
        if place:
            self.places.setdefault(text, place)

    def add_document_passage(self, passage: DocumentPassage) -> None:
        self.add_passage(passage.text, Place(passage.page, passage.start))
        if passage.table_heading:
            self.add_passage(passage.table_heading, Place(passage.page, None))

    def was_given(self, page: int) -> bool:
        return self.has_pages and any(place.page == page for place in self.places.values())

    def cite_page(self, page: int) -> None:
        if self.was_given(page):
            self.cited_pages.add(page)

    def to_stored(self) -> dict[str, Any]:
        stored: dict[str, Any] = {name: getattr(self, name) for name in _STORED_FIELDS}
        return stored | {"pages": sorted(self.cited_pages)}

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> "Source":
        fields = {name: stored[name] for name in _STORED_FIELDS if name in stored}
        return cls(**fields, has_pages=bool(stored.get("pages")), from_earlier=True)


class Sources:
    def __init__(self, typed: Iterable[str] = ()) -> None:
        self.shown: list[Source] = []
        self.cited: list[Source] = []
        # What may become a link: what was shown, and what a person typed that the site rules allow.
        self.addresses = set(typed)
        self._shown_as: dict[str, int] = {}
        self._cited_as: dict[int, int] = {}

    def show(self, source: Source) -> int:
        """Registers the source and returns its number for the model. A repeated source keeps its number."""
        if number := self._shown_as.get(source.key):
            known = self.shown[number - 1]
            known.from_earlier &= source.from_earlier
            known.has_pages |= source.has_pages
            known.snapshot = source.snapshot or known.snapshot
            for text in source.passages:
                known.add_passage(text, source.places.get(text))
            return number
        self.shown.append(source)
        self.addresses.add(source.url)
        source.number = self._shown_as[source.key] = len(self.shown)
        return source.number

    def numbered(self, number: int) -> Source | None:
        return self.shown[number - 1] if 1 <= number <= len(self.shown) else None

    def cite(self, number: int) -> int | None:
        """Maps the model's number to the reader's, assigned in order of first citation. None if unknown."""
        if (source := self.numbered(number)) is None:
            return None
        if number not in self._cited_as:
            self.cited.append(source)
            self._cited_as[number] = len(self.cited)
        return self._cited_as[number]

    def cited_among(self, numbers: Iterable[int]) -> list[int]:
        """Maps the model's numbers to the reader's, leaving out sources that were not cited."""
        return sorted({self._cited_as[number] for number in numbers if number in self._cited_as})

    def without_citations(self) -> "Sources":
        """A copy with nothing cited yet, for checking a text that may never be shown."""
        fresh = Sources(self.addresses)
        fresh.shown = [replace(source, cited_pages=set()) for source in self.shown]
        return fresh

    def may_link(self, url: str) -> bool:
        address = parse_address(url)
        return address is not None and address.url in self.addresses

    def to_stored(self) -> list[dict[str, Any]]:
        """The cited sources as they are stored. Passages and uncited results are left out."""
        return [{"number": number, **source.to_stored()} for number, source in enumerate(self.cited, 1)]
