"""Checks each cited sentence of a reply against the text that its sources gave."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from conversations.claims.cited import CitedSentence, cited_sentences
from conversations.claims.figures import date_doubt, foreign_number_doubt, number_doubt
from conversations.claims.passage import best_excerpt
from conversations.claims.quotations import quotation_doubt
from conversations.claims.source import Comparison, IndexedSource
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


def check_claims(text: str, sources: Sequence[IndexedSource]) -> list[Claim]:
    """One claim for each sentence of the Markdown that has a marker. `[n]` cites `sources[n - 1]`."""
    return [_check(sentence, sources) for sentence in cited_sentences(text, len(sources))]


def _check(sentence: CitedSentence, sources: Sequence[IndexedSource]) -> Claim:
    numbers = tuple(dict.fromkeys(sentence.markers))
    comparison = Comparison(sentence.text, [sources[number - 1] for number in numbers])
    reason = reason_to_doubt(comparison)
    passage = best_excerpt(comparison)
    return Claim(
        text=sentence.text,
        sources=numbers,
        markers=len(sentence.markers),
        support="doubtful" if reason else "found",
        reason=reason,
        passage=passage.text,
        passage_source=None if passage.source is None else numbers[passage.source],
        marks=passage.marks,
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
