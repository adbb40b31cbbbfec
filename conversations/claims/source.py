"""Text prepared for comparison: a claim, and a source that many claims can cite."""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from conversations.claims.dates import Date, Day, find_dates, partial_forms
from conversations.claims.numbers import Number, find_numbers
from core.addresses import without_addresses
from documents.sentences import Span, split_sentences
from documents.words import WORD, is_stop_word, language_of, stem_of, words_of

MAX_SOURCE = 600_000  # characters of one source that are read
MAX_CLAIM = 1_000  # characters of one claim that are judged
_LONGEST_SENTENCE = 600
_LANGUAGE_SAMPLE = 200


class Place(NamedTuple):
    """Where a passage is in its document."""

    page: int  # or part
    start: int | None  # in that page. None for a table's heading, which may be from an earlier one.


class Sentence:
    def __init__(self, text: str, passage: str = "", start: int = 0) -> None:
        self.text = text
        self.passage = passage  # empty for a claim and for a title, which are never quoted
        self.start, self.end = start, start + len(text)
        self.words = words_of(text)
        # A key is a word's stem. Stop words have none.
        self.word_keys = ["" if is_stop_word(stem) else stem for stem in map(stem_of, self.words)]
        self.keys = set(self.word_keys) - {""}

    @cached_property
    def spans(self) -> list[Span]:
        """Where each of the words is."""
        return [(match.start(), max(match.end(), match.end(1))) for match in WORD.finditer(self.text)]

    @cached_property
    def dates(self) -> list[Date]:
        return list(find_dates(self.text))

    @cached_property
    def numbers(self) -> list[Number]:
        return list(find_numbers(self.text))

    def neighbours(self, start: int, end: int) -> tuple[str, str]:
        """The nearest word stems before and after a span of the text, skipping stop words."""
        before = self.word_keys[: bisect(self.spans, (start, 0))]
        after = self.word_keys[bisect(self.spans, (end, 0)) :]
        return next(filter(None, reversed(before)), ""), next(filter(None, after), "")


class IndexedSource:
    def __init__(
        self, title: str, passages: Sequence[str], places: Mapping[str, Place] | None = None
    ) -> None:
        self.title, self.places = title, places or {}
        self._on_pages: dict[frozenset[int], IndexedSource] = {}
        self.sentences = [*_sentences(passages), Sentence(title[:_LONGEST_SENTENCE])]
        self.sentences_by_key: dict[str, list[Sentence]] = defaultdict(list)
        for sentence in self.sentences:
            for key in sentence.keys:
                self.sentences_by_key[key].append(sentence)
        self.words = [word for sentence in self.sentences for word in sentence.words]

    def on_pages(self, pages: frozenset[int]) -> "IndexedSource":
        """Only its passages from these pages or, if there are none, all of it."""
        if pages and pages not in self._on_pages:
            places = {text: place for text, place in self.places.items() if place.page in pages}
            self._on_pages[pages] = IndexedSource(self.title, list(places), places) if places else self
        return self._on_pages.get(pages, self)

    @cached_property
    def language(self) -> str:
        return language_of(self.words[:: len(self.words) // _LANGUAGE_SAMPLE + 1])

    @cached_property
    def numbers(self) -> list[Number]:
        found = (number for sentence in self.sentences for number in sentence.numbers)
        return list({(number.values, number.unit): number for number in found}.values())

    @cached_property
    def days(self) -> set[Day]:
        return {day for sentence in self.sentences for date in sentence.dates for day in date.readings}

    @cached_property
    def partial_days(self) -> set[Day]:
        return {form for day in self.days for form in partial_forms(day)}

    @cached_property
    def wording(self) -> str:
        return f" {' '.join(self.words).casefold()} "


class Comparison:
    """A claim beside the sources that it cites."""

    def __init__(self, claim: str, sources: Sequence[IndexedSource]) -> None:
        self.claim = Sentence(without_addresses(claim[:MAX_CLAIM]))
        self.sources = sources
        self.closest = self._closest()

    def has(self, key: str) -> bool:
        return any(key in source.sentences_by_key for source in self.sources)

    def sentences_with(self, keys: Iterable[str]) -> Counter[Sentence]:
        """How many of the keys each sentence has."""
        return Counter(
            sentence
            for key in sorted(keys)
            for source in self.sources
            for sentence in source.sentences_by_key.get(key, ())
        )

    def _closest(self) -> list[Sentence]:
        """The sentence that covers most of the claim, then those that cover most of what is left."""
        closest: list[Sentence] = []
        left = self.claim.keys
        while len(closest) < 2 + len(self.sources) and (counts := self.sentences_with(left)):
            closest.append(
                max(counts, key=lambda s: (counts[s], len(s.keys & self.claim.keys), -len(s.keys)))
            )
            left = left - closest[-1].keys
        return closest


def _sentences(passages: Sequence[str]) -> Iterator[Sentence]:
    room = MAX_SOURCE
    for passage in passages:
        for start, end in split_sentences(passage[:room], max_length=_LONGEST_SENTENCE):
            yield Sentence(passage[start:end], passage, start)
        room = max(room - len(passage), 0)
