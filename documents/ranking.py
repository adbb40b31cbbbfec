"""Ranking passages for a question, by BM25 with a bonus for titles and phrases."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise
from math import log

from documents.words import characters_of, is_stop_word, is_vague, names_in, stems_of, words_of

MAX_QUESTION_LENGTH, MAX_TERMS, MAX_CHARACTERS = 4000, 24, 12
K1, B, AVERAGE_LENGTH = 1.2, 0.75, 120
TITLE_BONUS, PHRASE_BONUS, VAGUE_WEIGHT = 1.0, 0.3, 0.5


class Question:
    def __init__(self, text: str) -> None:
        self.text = "".join(_head_and_tail(text, MAX_QUESTION_LENGTH))
        stems = stems_of(self.text)
        # In a sentence that is all capitals, they mark no name.
        names = [] if self.text.isupper() and len(stems) > 2 else names_in(words_of(self.text))
        # The stems to search for.
        self.terms = _head_and_tail([*key_terms(stems), *dict.fromkeys(names)], MAX_TERMS)
        # Chinese is compared by pairs of characters, but a word may be a single one.
        grammar = {each for stem in stems if is_stop_word(stem) for each in stem}.union(self.terms)
        characters = (each for term in self.terms for each in characters_of(term) if not is_vague(each))
        self.characters = [each for each in dict.fromkeys(characters) if each not in grammar][:MAX_CHARACTERS]
        self.terms += self.characters
        self.pairs = set(pairwise(stems))


class Ranker:
    def __init__(self, question: Question, counts: Mapping[str, int], total: int) -> None:
        """`counts` says how many of the `total` passages have each of the question's terms."""
        self.phrases = {pair for pair in question.pairs if set(pair).issubset(question.terms)}
        self.weights = {term: term_weight(term, counts[term], total) for term in question.terms}
        # Terms that are enough for a match alone: not vague, nor in most passages of a large collection.
        self.distinctive = {t for t in question.terms if not is_vague(t) and counts[t] <= max(20, total / 2)}
        # Single characters are enough only together.
        self.characters = set(question.characters)
        self.distinctive -= self.characters

    def score(self, title: Sequence[str], passage: Sequence[str]) -> float:
        """Takes stems; `passage` includes the title's. Returns 0 if the passage does not match."""
        counts = Counter(stem for stem in passage if stem in self.weights)
        title_terms = key_terms(title)
        in_title = [stem for stem in counts if stem in title_terms]
        if not self._is_match(set(counts), in_title):
            return 0
        length_norm = K1 * (1 - B + B * len(passage) / AVERAGE_LENGTH)
        score = sum(self.weights[stem] * n * (K1 + 1) / (n + length_norm) for stem, n in counts.items())
        share_of_title = len(in_title) / (len(title_terms) or 1)
        score += TITLE_BONUS * share_of_title * sum(self.weights[stem] for stem in in_title)
        phrases = sorted(self.phrases.intersection(pairwise(passage)))
        return score + PHRASE_BONUS * sum(self.weights[a] + self.weights[b] for a, b in phrases)

    def coverage(self, stems: Sequence[str]) -> float:
        """The fraction of the question's total term weight that these stems cover."""
        covered = sum(weight for term, weight in self.weights.items() if term in stems)
        return covered / sum(self.weights.values())

    def _is_match(self, shared: set[str], in_title: list[str]) -> bool:
        if shared & self.distinctive or len(in_title) == len(self.weights):
            return True
        if self.characters and self.characters <= shared:
            return True
        # With no distinctive term, over half of the terms must match, and one vague term is not enough.
        matched = [stem for stem in shared if not is_stop_word(stem)]
        return len(matched) > len(self.weights) / 2 and (len(matched) > 1 or not is_vague(matched[0]))


def key_terms(stems: Sequence[str]) -> list[str]:
    """Without stop words, unless they are all there is, as in "Who are you?"."""
    distinct = list(dict.fromkeys(stems))
    return [stem for stem in distinct if not is_stop_word(stem)] or distinct


def term_weight(term: str, count: int, total: int) -> float:
    idf = log((total + 1) / (min(count, total) + 0.5))
    return idf * VAGUE_WEIGHT if is_vague(term) else idf


def _head_and_tail(items: Sequence[str], limit: int) -> list[str]:
    """A long message tends to have its question at the start or at the end."""
    return list(items) if len(items) <= limit else [*items[: limit // 2], *items[-limit // 2 :]]
