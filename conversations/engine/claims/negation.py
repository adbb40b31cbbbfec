"""Doubts about a claim that denies what its source states, or states what it denies."""

import re
from bisect import bisect
from typing import NamedTuple

from conversations.engine.claims.source import Comparison, Sentence
from conversations.engine.claims.words import is_negation, key_of

_CLAUSE_END = re.compile(r"[,;:()—–]|\b(?:but|because|while|although|though|whereas|which|so|if|and)\b|$")
_NO_DENIAL = re.compile(
    r"not (?:only|just|merely|simply|least)\b|(?<=\bor )not|no (?:matter|doubt|wonder)\b|no\.? ?\d"
    r"|(?-i:(?<=\w )N[a-z])",  # part of a title
    re.I,
)
_IMPLIED_DENIAL = re.compile(
    r"\b(?:without|lack\w*|fail\w*|un(?:able|likely|known|clear)|impossible|avoid\w*|refus\w+|reject\w*|den[iy]\w*"
    r"|absen\w+|prohibit\w*|forbid\w*|rule[sd] out|rather than|instead of|yet to)\b",
    re.I,
)
# "May not work" does not contradict "may work".
_HEDGED = re.compile(
    r"(?:(?<=may )|(?<=might ))not|not (?:all|always|necessarily|entirely|fully|every)\b", re.I
)
# "Not going to work" denies "work".
_HELPER_VERB = re.compile(r" (?:(?:going|able|likely|seem|appear) to|necessarily|really|actually)\b", re.I)
_CLOSE = 0.6  # a sentence with this share of the claim's words repeats it
_REACH = 3  # how many words after it a denial bears on
_PREFIX = re.compile(r"\b(?:un|non-?|in|im)(\w{4,})", re.I)


class Denial(NamedTuple):
    start: int
    keys: list[str]  # of the rest of its clause


def negation_doubt(comparison: Comparison) -> str:
    claim = comparison.claim
    denials = _denials(claim)
    if not all(_is_shared(denial, comparison) for denial in denials):
        return "This denies something that the source does not."
    for sentence in comparison.closest:
        theirs = _denials(sentence)
        if len(theirs) > len(denials) and any(_is_dropped(denial, sentence, comparison) for denial in theirs):
            return "The source seems to say the opposite."
    return ""


def _denials(sentence: Sentence) -> list[Denial]:
    denials = []
    for index, word in enumerate(sentence.words):
        if is_negation(word) and not _NO_DENIAL.match(sentence.text, start := sentence.spans[index][0]):
            stop = next(_CLAUSE_END.finditer(sentence.text, start)).start()
            if helper := _HELPER_VERB.match(sentence.text, sentence.spans[index][1]):
                index = bisect(sentence.spans, (helper.end(), 0))
            keys = list(filter(None, sentence.word_keys[index : bisect(sentence.spans, (stop, 0))]))
            # In "is not, however, safe" the clause goes on after the comma.
            if keys := keys or list(filter(None, sentence.word_keys[index:]))[:1]:
                denials.append(Denial(start, keys))
    return denials


def _is_shared(denial: Denial, comparison: Comparison) -> bool:
    """Whether the source has this denial too. A sentence that repeats the claim closely has the last word."""
    claim = comparison.claim
    shared = comparison.sentences_with(claim.keys)
    about = [sentence for sentence in shared if denial.keys[0] in sentence.keys]
    best = max((shared[sentence] for sentence in about), default=0)
    if best >= _CLOSE * len(claim.keys):
        candidates = [sentence for sentence in about if shared[sentence] == best]
    elif _HEDGED.match(claim.text, denial.start):
        return True
    else:
        related = (
            sentence for sentence in shared if shared[sentence] > 1 and sentence.keys & set(denial.keys)
        )
        candidates = [*comparison.closest, *related]
    return any(_denies(sentence, denial, claim) for sentence in candidates)


def _denies(sentence: Sentence, denial: Denial, claim: Sentence) -> bool:
    return (
        bool(denial.keys[0] in sentence.keys and _implied(sentence) - _implied(claim))
        or denial.keys[0] in _prefixed(sentence) - _prefixed(claim)
        or any(_are_alike(denial, theirs) for theirs in _denials(sentence))
    )


def _are_alike(one: Denial, other: Denial) -> bool:
    """A denial bears on the words right after it. Two long clauses share a later word by chance."""
    return one.keys[0] in other.keys[:_REACH] or other.keys[0] in one.keys[:_REACH]


def _is_dropped(denial: Denial, sentence: Sentence, comparison: Comparison) -> bool:
    claim, denied = comparison.claim, denial.keys[0]
    stated = sentence.word_keys[: bisect(sentence.spans, (denial.start, 0))]
    repeats = 2 * len(sentence.keys & claim.keys) >= len(claim.keys)
    is_closest = sentence is comparison.closest[0]
    return (
        denied in claim.keys
        and denied not in stated
        and (repeats or (is_closest and len(claim.keys.intersection(denial.keys[:_REACH])) > 1))
        and not any(denied in mine.keys for mine in _denials(claim))
        and not _implied(claim) - _implied(sentence)
        and denied not in _prefixed(claim) - _prefixed(sentence)
    )


def _implied(sentence: Sentence) -> set[str]:
    return set(_IMPLIED_DENIAL.findall(sentence.text.lower()))


def _prefixed(sentence: Sentence) -> set[str]:
    """The key of "safe" for "unsafe"."""
    return set(map(key_of, _PREFIX.findall(sentence.text)))
