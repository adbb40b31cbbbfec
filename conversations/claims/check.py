"""Checks each cited sentence of a reply against the text that its sources gave."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from conversations.claims.cited import CitedSentence, cited_sentences
from conversations.claims.figures import date_doubt, foreign_number_doubt, number_doubt
from conversations.claims.passage import best_excerpt
from conversations.claims.quotations import quotation_doubt
from conversations.claims.source import Comparison, IndexedSource, Place
from documents.words import language_of

_SAME_LANGUAGE = 0.75  # above this share of words in common, ignore a detected language difference


@dataclass(frozen=True, slots=True)
class Claim:
    text: str
    sources: tuple[int, ...]
    markers: int  # how many marker tokens the sentence holds
    support: Literal["found", "doubtful"]
    reason: str  # empty unless doubtful
    passage: str  # empty if the sources share no word with the claim
    passage_source: int | None
    marks: tuple[tuple[int, int], ...]  # where the matching words are in the passage
    place: Place | None  # of the passage, if its source has pages or parts
    named_pages: tuple[tuple[int, int], ...]  # (source, page) for each marker that names a page


def check_claims(text: str, sources: Sequence[IndexedSource]) -> list[Claim]:
    """One claim for each sentence of the Markdown that has a marker. `[n]` cites `sources[n - 1]`."""
    return [_check(sentence, sources) for sentence in cited_sentences(text, len(sources))]


def _check(sentence: CitedSentence, sources: Sequence[IndexedSource]) -> Claim:
    numbers = tuple(dict.fromkeys(sentence.markers))
    named = [(n, page) for n, page in zip(sentence.markers, sentence.pages, strict=True) if page]
    cited = [sources[number - 1] for number in numbers]
    on_named_pages = [
        source.on_pages(frozenset(page for n, page in named if n == number))
        for number, source in zip(numbers, cited, strict=True)
    ]
    comparison = Comparison(sentence.text, on_named_pages)
    if (reason := reason_to_doubt(comparison)) and on_named_pages != cited:
        # Perhaps only the page is wrong. The excerpt then leads to the right one.
        everywhere = Comparison(sentence.text, cited)
        if not reason_to_doubt(everywhere):
            comparison, reason = everywhere, ""
    passage = best_excerpt(comparison)
    place = None if passage.source is None else cited[passage.source].places.get(passage.passage)
    if place and place.start is not None:
        place = Place(place.page, place.start + passage.start)
    return Claim(
        text=sentence.text,
        sources=numbers,
        markers=len(sentence.markers),
        support="doubtful" if reason else "found",
        reason=reason,
        passage=passage.text,
        passage_source=None if passage.source is None else numbers[passage.source],
        marks=passage.marks,
        place=place,
        named_pages=tuple(named),
    )


def reason_to_doubt(comparison: Comparison) -> str:
    sources = [source for source in comparison.sources if source.words]
    if not sources:
        return "There is no text from the source to compare this with."
    language = language_of(comparison.claim.words)
    if any(source.language != language for source in sources) and not _shares_language(comparison):
        return foreign_number_doubt(comparison)
    return date_doubt(comparison) or number_doubt(comparison) or quotation_doubt(comparison)


def _shares_language(comparison: Comparison) -> bool:
    claim = comparison.claim
    keys = [key for word, key in zip(claim.words, claim.word_keys, strict=True) if key and word.islower()]
    return sum(map(comparison.has, keys)) > _SAME_LANGUAGE * len(keys)
