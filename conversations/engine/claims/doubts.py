"""The judgement of one claim: the first reason to doubt it, if there is one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from conversations.engine.claims.figures import date_doubt, foreign_number_doubt, number_doubt
from conversations.engine.claims.names import name_doubt, quotation_doubt, shortened_keys
from conversations.engine.claims.negation import negation_doubt
from conversations.engine.claims.source import Comparison, Source
from conversations.engine.claims.units import UNITS
from conversations.engine.claims.words import language_of

Support = Literal["found", "doubtful"]

# The one value that is fitted to data. benchmarks/claims.py fits it again and cross-validates it.
MOST_MISSING = 0.6
_SAME_LANGUAGE = 0.75  # with this share of ordinary words in common, two languages only seem to differ


@dataclass(frozen=True, slots=True)
class Verdict:
    fault: str = ""  # a fact that differs from the source
    missing: float = 0  # the share of the claim's wording that the closest sentences lack

    @property
    def reason(self) -> str:
        return self.fault or ("Little of this is in the source." if self.missing > MOST_MISSING else "")

    @property
    def support(self) -> Support:
        return "doubtful" if self.reason else "found"


def judge(claim: str, passages: Sequence[str]) -> Verdict:
    """For one plain sentence and the passages that it cites."""
    return judge_comparison(Comparison(claim, [Source("", passages)]))


def judge_comparison(comparison: Comparison) -> Verdict:
    sources = [source for source in comparison.sources if source.words]
    if not sources:
        return Verdict("There is no text from the source to compare this with.")
    language = language_of(comparison.claim.words)
    if any(source.language != language for source in sources):
        if not _shares_language(comparison):
            return Verdict(foreign_number_doubt(comparison))
        language = sources[0].language
    checks = [date_doubt, number_doubt, quotation_doubt]
    if language != "de":  # every German noun has a capital
        checks.append(name_doubt)
    if language == "en":
        checks.append(negation_doubt)
    fault = next(filter(None, (check(comparison) for check in checks)), "")
    return Verdict(fault, _missing_share(comparison))


def _shares_language(comparison: Comparison) -> bool:
    claim = comparison.claim
    keys = [key for word, key in zip(claim.words, claim.word_keys, strict=True) if key and word.islower()]
    return sum(map(comparison.has, keys)) > _SAME_LANGUAGE * len(keys)


def _missing_share(comparison: Comparison) -> float:
    """Names count twice. Figures never count as missing, because they are compared by their value."""
    claim = comparison.claim
    figures = [range(date.start, date.end) for date in claim.dates]
    figures += [range(number.start, number.end) for number in claim.numbers]
    found = {key for sentence in comparison.closest for key in sentence.keys}
    found.update(shortened_keys(comparison))
    weights: dict[str, int] = {}
    for word, key, (start, _) in zip(claim.words, claim.word_keys, claim.spans, strict=True):
        if key:
            weights[key] = 2 if start and word[0].isupper() else 1
        if word.lower() in UNITS or any(start in figure for figure in figures):
            found.add(key)
    # One more in the divisor keeps a claim of two or three words from being doubted for one synonym.
    return sum(weight for key, weight in weights.items() if key not in found) / (sum(weights.values()) + 1)
