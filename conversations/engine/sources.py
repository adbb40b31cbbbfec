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
    def kept(cls, stored: dict[str, Any]) -> "Source":
        return cls(
            stored["url"],
            stored["site"],
            stored["title"],
            stored["age"],
            [],
            stored.get("document", ""),
            True,
        )


class Sources:
    def __init__(self, typed: Iterable[str] = ()) -> None:
        self.shown: list[Source] = []
        self.cited: list[Source] = []
        # What may become a link: what was shown, and what a person typed.
        self.addresses = set(typed)
        self._shown_as: dict[str, int] = {}
        self._cited_as: dict[int, int] = {}

    def show(self, source: Source) -> int:
        """The number to show the model. One address has one number."""
        if number := self._shown_as.get(source.key):
            known = self.shown[number - 1]
            known.from_earlier &= source.from_earlier
            known.passages += [passage for passage in source.passages if passage not in known.passages]
            return number
        self.shown.append(source)
        self.addresses.add(source.url)
        self._shown_as[source.key] = len(self.shown)
        return len(self.shown)

    def numbered(self, number: int) -> Source | None:
        return self.shown[number - 1] if 1 <= number <= len(self.shown) else None

    def cite(self, number: int) -> int | None:
        """The reader's number for the model's, in order of first use. None if it was never given out."""
        if (source := self.numbered(number)) is None:
            return None
        if number not in self._cited_as:
            self.cited.append(source)
            self._cited_as[number] = len(self.cited)
        return self._cited_as[number]

    def cited_among(self, numbers: Iterable[int]) -> list[int]:
        """The reader's numbers for those of the model's that were cited."""
        return sorted({self._cited_as[number] for number in numbers if number in self._cited_as})

    def uncited(self) -> "Sources":
        """The same sources, for trying out a text that may never be shown."""
        fresh = Sources(self.addresses)
        fresh.shown = self.shown
        return fresh

    def may_link(self, url: str) -> bool:
        address = parse_address(url)
        return address is not None and address.url in self.addresses

    def to_keep(self) -> list[dict[str, Any]]:
        """All that is stored of the results: no passages, and nothing that was not cited."""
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
