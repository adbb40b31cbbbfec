"""Text prepared for comparison: a claim, and a source that many claims can cite."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import accumulate

from conversations.claims.dates import Day, find_dates
from conversations.claims.numbers import SCALES, Number, find_numbers
from core.addresses import without_addresses
from documents.passages import Place
from documents.sentences import split_sentences
from documents.words import is_stop_word, language_of, stem_of, words_of

MAX_SOURCE, MAX_CLAIM = 600_000, 1000  # the characters of each that are read
_LONGEST_SENTENCE, _LANGUAGE_SAMPLE = 600, 200
_SAME_LANGUAGE = 0.75  # above this share of words in common, ignore a detected language difference
_SCALE_OF_A_TABLE = re.compile(r"(?i)(?:\b(?=\w+s\b)|(?:[$€£]|\bin) ?)(thousand|million|billion)s?\b")
_UNIT_OF_A_COLUMN = re.compile(r"\((\S{1,6})\)$")


class Sentence:
    def __init__(self, text: str, passage: str = "", start: int = 0) -> None:
        self.text, self.start, self.end = text, start, start + len(text)
        self.passage = passage  # empty for a claim and for a title, which are never quoted
        self.words = words_of(text)
        self.keys = {stem for stem in map(stem_of, self.words) if stem and not is_stop_word(stem)}

    @cached_property
    def numbers(self) -> list[Number]:
        return list(find_numbers(self.text))


class IndexedSource:
    def __init__(
        self, title: str, passages: Sequence[str], places: Mapping[str, Place] | None = None
    ) -> None:
        starts = accumulate(map(len, passages), initial=0)
        self.passages = [
            text[:MAX_SOURCE] for text, at in zip(passages, starts, strict=False) if at < MAX_SOURCE
        ]
        self.title, self.places = title[:_LONGEST_SENTENCE], places or {}
        self.sentences = [
            Sentence(passage[start:end], passage, start)
            for passage in self.passages
            for start, end in split_sentences(passage, max_length=_LONGEST_SENTENCE)
        ]
        self.sentences_by_key: dict[str, list[Sentence]] = defaultdict(list)
        for sentence in (*self.sentences, Sentence(self.title)):
            for key in sentence.keys:
                self.sentences_by_key[key].append(sentence)

    @cached_property
    def language(self) -> str:
        words = [word for sentence in self.sentences for word in sentence.words]
        return language_of(words[:: len(words) // _LANGUAGE_SAMPLE + 1])

    @cached_property
    def _whole(self) -> str:
        """A line may end between a number and its unit."""
        return " ; ".join([*self.passages, self.title])

    @cached_property
    def numbers(self) -> list[Number]:
        return list({number.readings: number for number in find_numbers(self._whole)}.values())

    @cached_property
    def scales(self) -> set[float]:
        return {SCALES[name.lower()] for name in _SCALE_OF_A_TABLE.findall(self._whole)}

    @cached_property
    def days(self) -> set[Day]:
        return {day for date in find_dates(self._whole) for day in date.readings}


class Comparison:
    """A claim beside the sources that it cites. A cell's `label` helps to find its passage."""

    def __init__(self, claim: str, sources: Sequence[IndexedSource], label: str = "") -> None:
        if (unit := _UNIT_OF_A_COLUMN.search(label)) and claim[-1:].isdigit():
            claim = f"{claim} {unit[1]}"
        self.claim, self.sources = Sentence(without_addresses(claim[:MAX_CLAIM])), sources
        self.keys = self.claim.keys | Sentence(label).keys
        # The sentence that covers most of the claim, then those that cover most of what is left.
        self.closest: list[Sentence] = []
        left = self.keys
        while len(self.closest) < 2 + min(len(sources), 4) and (counts := self.sentences_with(left)):
            self.closest.append(max(counts, key=lambda s: (counts[s], len(s.keys & self.keys), -len(s.keys))))
            left = left - self.closest[-1].keys

    def has(self, word: str) -> bool:
        return any(stem_of(word) in source.sentences_by_key for source in self.sources)

    def sentences_with(self, keys: Iterable[str]) -> Counter[Sentence]:
        """How many of the keys each sentence has."""
        indexes = [source.sentences_by_key for source in self.sources]
        return Counter(sentence for key in sorted(keys) for each in indexes for sentence in each.get(key, ()))

    @cached_property
    def is_foreign(self) -> bool:
        """Whether a source is in another language."""
        words = [word for word in self.claim.words if word.islower() and not is_stop_word(stem_of(word))]
        language, is_wordless = language_of(self.claim.words), not any(map(str.isalpha, self.claim.text))
        is_alike = is_wordless or sum(map(self.has, words)) > _SAME_LANGUAGE * len(words)
        return not is_alike and any(source.language != language for source in self.sources)
