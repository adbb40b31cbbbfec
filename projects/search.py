"""Finds a project's files by their paths and their latest contents."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import lru_cache
from uuid import UUID

from django.db.models import QuerySet

from documents.ranking import K1, B, Question, key_terms, term_weight
from documents.words import characters_of, index_terms, is_vague, stems_of
from projects import index
from projects.models import File, Project

# A term in the path counts as much as this many in the content.
PATH_WEIGHT = 10


@dataclass(frozen=True, slots=True)
class _Candidate:
    id: UUID
    path: str
    size: int
    # How often it has each of the terms searched for. Those that it lacks are left out.
    counts: dict[str, int]


def matching_files(project: Project, words: str, *, limit: int, every_word: bool) -> list[File]:
    """Best first. Without `every_word` one word is enough, and rarer words count more."""
    ids = ranked_ids(project.files.all(), words, every_word=every_word)[:limit]
    found = project.files.filter(deleted=False).in_bulk(ids)
    return [found[id] for id in ids if id in found]


def ranked_ids(files: QuerySet[File], words: str, *, every_word: bool) -> list[UUID]:
    question = Question(words)
    if not question.text.strip():
        return []
    stems = stems_of(question.text)
    terms = set(stems) if every_word else _with_characters(question.terms)
    candidates = _candidates(files, terms)
    if every_word:
        required = set(key_terms(stems))
        typed = {word.casefold(): stems_of(word) for word in question.text.split()}
        matches = [file for file in candidates if _has_every_word(file, typed, required)]
    else:
        telling = {term for term in terms if not is_vague(term)} or terms
        matches = [file for file in candidates if not telling.isdisjoint(file.counts)]

    weights = {
        term: term_weight(term, sum(term in file.counts for file in candidates), len(candidates))
        for term in terms
    }
    average_size = sum(file.size for file in candidates) / (len(candidates) or 1) or 1
    phrase = question.text.strip().casefold()
    matches.sort(
        key=lambda file: (phrase not in file.path.casefold(), -_score(file, weights, average_size), file.path)
    )
    return [file.id for file in matches]


def _with_characters(terms: list[str]) -> set[str]:
    """A Chinese question is split into pairs of characters, but its keyword may be a single one."""
    return {*terms, *(character for term in terms for character in characters_of(term))}


def _candidates(files: QuerySet[File], terms: Collection[str]) -> list[_Candidate]:
    """One pass here, as the database would read each file's terms again for every word."""
    index.catch_up(files)
    candidates = []
    rows = files.filter(deleted=False).values_list("id", "path", "size", "terms")
    for id, path, size, stored in rows.iterator(chunk_size=200):
        in_path = _path_terms(path)
        counts = {term: index.count_in(stored, term) + PATH_WEIGHT * (term in in_path) for term in terms}
        candidates.append(_Candidate(id, path, size, {term: n for term, n in counts.items() if n}))
    return candidates


@lru_cache(maxsize=20_000)
def _path_terms(path: str) -> tuple[str, ...]:
    return tuple(index_terms(path))


def _has_every_word(file: _Candidate, typed: Mapping[str, list[str]], required: set[str]) -> bool:
    path = file.path.casefold()
    if not required:  # Only punctuation or symbols were typed.
        return all(word in path for word in typed)
    return all(word in path or _has_stems(file, stems, required) for word, stems in typed.items())


def _has_stems(file: _Candidate, stems: list[str], required: set[str]) -> bool:
    # Words typed without a space between them make a pair across their boundary, which a file need not have.
    across = {
        before[-1] + after[0]
        for before, after in zip(stems, stems[2:], strict=False)
        if before in file.counts and after in file.counts
    }
    return all(stem in file.counts or stem in across or stem not in required for stem in stems)


def _score(file: _Candidate, weights: Mapping[str, float], average_size: float) -> float:
    """BM25."""
    length_norm = K1 * (1 - B + B * file.size / average_size)
    return sum(weights[term] * n / (n + length_norm) for term, n in sorted(file.counts.items()))
