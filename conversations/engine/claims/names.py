"""Doubts about a claim's names and quotations."""

import re
from collections.abc import Iterable, Iterator

from conversations.engine.claims.dates import MONTH_NAMES
from conversations.engine.claims.numbers import NUMBER_WORDS
from conversations.engine.claims.source import Comparison, Sentence
from conversations.engine.claims.units import UNITS
from conversations.engine.claims.words import is_acronym, words_of

_QUOTATION = re.compile(r'["“„«]([^"“”„«»]+)["”“»]')
_OMISSION = re.compile(r"…|\.\.\.|\[[^\[\]]*\]")
_SHORTEST_QUOTATION = 4  # fewer words in quotation marks are a title or a term
_LABEL = re.compile(r"[^:,.]{1,60}: ")
_COMMON_ENDING = ("s", "ly", "ing", "ed", "ion", "ment", "ity")
_NO_NAMES = MONTH_NAMES | {"AI", "TV", "PC", "IT", "ID", "OK", "CEO", "USD", "EUR", "GBP"}
_CLOSE = 0.75  # a claim with this share of its other words in the source repeats it


def quotation_doubt(comparison: Comparison) -> str:
    for quotation in _QUOTATION.findall(comparison.claim.text):
        for words in map(words_of, _OMISSION.split(quotation)):
            wording = " ".join(words).casefold()
            if len(words) >= _SHORTEST_QUOTATION and not any(
                wording in s.wording for s in comparison.sources
            ):
                return "The quotation is not in the source."
    return ""


def name_doubt(comparison: Comparison) -> str:
    """Doubts a missing name if the rest of the claim repeats the source, or the source has another there.

    In a loose summary a missing name is often just the subject of the question.
    """
    claim = comparison.claim
    label = _LABEL.match(claim.text)
    for name in _names(claim):
        missing = _missing(name, comparison)
        if not missing or _is_shortened(name, missing, comparison):
            continue
        start, end = claim.spans[name[0]][0], claim.spans[name[-1]][1]
        # The first word of a sentence or a table cell, and a label, have capitals whatever they are.
        is_first = missing == name[:1] and (name[0] == 0 or claim.text.endswith("| ", 0, start))
        is_unsure = is_first or bool(label and claim.spans[missing[-1]][0] <= label.end())
        if is_unsure and len(name) == 1 and claim.words[name[0]].endswith(_COMMON_ENDING):
            continue
        if _is_out_of_place(missing, comparison, is_unsure=is_unsure):
            return f"The name {claim.text[start:end]} is not in the source."
    return ""


def shortened_keys(comparison: Comparison) -> Iterator[str]:
    """The keys of names that are in the source as initials, or the other way round."""
    for name in _names(comparison.claim):
        if _is_shortened(name, _missing(name, comparison), comparison):
            yield from (comparison.claim.word_keys[index] for index in name)


def _missing(name: list[int], comparison: Comparison) -> list[int]:
    return [index for index in name if not comparison.has(comparison.claim.word_keys[index])]


def _is_name(sentence: Sentence, index: int) -> bool:
    word = sentence.words[index]
    return bool(
        len(word) > 1
        and not word.islower()
        and word.lower() != word
        and sentence.word_keys[index]
        and word not in _NO_NAMES
        and word.lower() not in NUMBER_WORDS
        and word.lower() not in UNITS
    )


def _names(sentence: Sentence) -> Iterator[list[int]]:
    """Each run of capitalized words, by the words' positions."""
    name: list[int] = []
    for index in range(len(sentence.words)):
        if not _is_name(sentence, index):
            continue
        if name and sentence.text[sentence.spans[name[-1]][1] : sentence.spans[index][0]] not in (" ", "-"):
            yield name
            name = []
        name.append(index)
    if name:
        yield name


def _is_shortened(name: list[int], missing: list[int], comparison: Comparison) -> bool:
    """Whether one side has the initials of what the other spells out."""
    words = comparison.claim.words
    if missing and all(is_acronym(words[index]) for index in missing):
        letters = [words[index].removesuffix("s").replace(".", "") for index in missing]
        return all(
            any(one in s.initials or (len(one) > 2 and one.lower() in s.initials) for s in comparison.sources)
            for one in letters
        )
    return len(name) > 1 and comparison.has("".join(words[index][0] for index in name).lower())


def _rest_found(missing: list[int], comparison: Comparison) -> float:
    """The share of the claim's other words that the source has."""
    rest = comparison.claim.keys - {comparison.claim.word_keys[index] for index in missing}
    return sum(map(comparison.has, rest)) / max(len(rest), 1)


def _is_out_of_place(missing: list[int], comparison: Comparison, *, is_unsure: bool) -> bool:
    claim = comparison.claim
    found = _rest_found(missing, comparison)
    if is_unsure and found < _CLOSE:
        return False
    if found == 1 and not is_unsure:
        return True
    if found >= _CLOSE and any(index for _, index in _other_names(comparison.closest[:1], missing, claim)):
        return True
    around = set(claim.neighbours(claim.spans[missing[0]][0], claim.spans[missing[-1]][1])) - {""}
    sentences = comparison.closest[:1] if is_unsure else comparison.sentences_with(around)
    return any(
        around.intersection(sentence.neighbours(*sentence.spans[index]))
        for sentence, index in _other_names(sentences, missing, claim)
    )


def _other_names(
    sentences: Iterable[Sentence], missing: list[int], claim: Sentence
) -> Iterator[tuple[Sentence, int]]:
    # "Italian" is no other name than "Italy".
    stems = tuple(claim.word_keys[index] for index in missing)
    for sentence in sentences:
        for index, key in enumerate(sentence.word_keys):
            if key not in claim.keys and _is_name(sentence, index) and not key.startswith(stems):
                yield sentence, index
