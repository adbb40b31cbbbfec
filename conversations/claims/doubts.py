"""The first reason to doubt a claim, if there is one."""

from conversations.claims.figures import date_doubt, foreign_number_doubt, number_doubt
from conversations.claims.quotations import quotation_doubt
from conversations.claims.source import Comparison
from documents.words import language_of

_SAME_LANGUAGE = 0.75  # above this share of words in common, ignore a detected language difference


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
