"""The sources of one reply, with the numbers that the model sees and those that the reader sees."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from core.addresses import parse_address


@dataclass(slots=True)
class Source:
    url: str
    site: str
    title: str
    age: str = ""
    passages: list[str] = field(default_factory=list)
    # Set for the agent's own knowledge, which has no site and often no address.
    document: str = ""
    from_earlier: bool = False

    @property
    def key(self) -> str:
        return self.document or self.url

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> "Source":
        url, site, title, age = stored["url"], stored["site"], stored["title"], stored["age"]
        return cls(url, site, title, age, document=stored.get("document", ""), from_earlier=True)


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
            known.passages = list(dict.fromkeys([*known.passages, *source.passages]))
            return number
        self.shown.append(source)
        self.addresses.add(source.url)
        self._shown_as[source.key] = len(self.shown)
        return len(self.shown)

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
        fresh.shown = self.shown
        return fresh

    def may_link(self, url: str) -> bool:
        address = parse_address(url)
        return address is not None and address.url in self.addresses

    def to_stored(self) -> list[dict[str, Any]]:
        """The cited sources as they are stored. Passages and uncited results are left out."""
        return [
            {
                "number": number,
                "url": source.url,
                "site": source.site,
                "title": source.title,
                "age": source.age,
                "kind": "knowledge" if source.document else "web",
                "document": source.document,
            }
            for number, source in enumerate(self.cited, 1)
        ]
