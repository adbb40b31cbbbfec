"""Picks the excerpt of a source that is shown beside a claim."""

from typing import NamedTuple

from conversations.claims.source import Comparison, Sentence
from documents.sentences import Span

MAX_PASSAGE = 300


class Excerpt(NamedTuple):
    text: str = ""
    source: int | None = None  # an index into the comparison's sources
    marks: tuple[Span, ...] = ()
    # The passage that it is from, and where in that it starts.
    passage: str = ""
    start: int = 0


def best_excerpt(comparison: Comparison) -> Excerpt:
    keys = comparison.claim.keys
    shared = comparison.sentences_with(keys)
    best = next((s for s in (*comparison.closest, *shared) if s.passage), None)
    if not best:
        return Excerpt()
    place, source = next(pair for pair in enumerate(comparison.sources) if best in pair[1].sentences)
    chosen = _with_neighbours(best, source.sentences, keys)
    matches = [match for sentence in chosen for match in _matches(sentence, comparison.claim)]
    start, end = chosen[0].start, chosen[-1].end
    if end - start > MAX_PASSAGE:
        start, end = _best_window(best, matches)
    marks = _merged(
        [(left - start, right - start) for left, right in matches if start <= left and right <= end]
    )
    return Excerpt(best.passage[start:end], place, marks, best.passage, start)


def _with_neighbours(best: Sentence, sentences: list[Sentence], keys: set[str]) -> list[Sentence]:
    """Adds the sentences after and before, if they fit and hold more of the claim."""
    index = sentences.index(best)
    chosen = [best]
    for other in (*sentences[index + 1 : index + 2], *sentences[max(index - 1, 0) : index]):
        wider = sorted([*chosen, other], key=lambda sentence: sentence.start)
        adds = (other.keys & keys).difference(*(sentence.keys for sentence in chosen))
        if adds and other.passage is best.passage and wider[-1].end - wider[0].start <= MAX_PASSAGE:
            chosen = wider
    return chosen


def _matches(sentence: Sentence, claim: Sentence) -> list[Span]:
    """Offsets in the sentence's passage."""
    spans = [span for span, key in zip(sentence.spans, sentence.word_keys, strict=True) if key in claim.keys]
    if claim.numbers:
        spans += [(n.start, n.end) for n in sentence.numbers if any(m.agrees_with(n) for m in claim.numbers)]
    return sorted((sentence.start + start, sentence.start + end) for start, end in spans)


def _best_window(sentence: Sentence, matches: list[Span]) -> Span:
    """The part of a long sentence with the most different matches, cut between words."""
    starts = [sentence.start, *(sentence.start + start for start, _ in sentence.spans)]
    ends = [sentence.end, *(sentence.start + end for _, end in sentence.spans)]

    def distinct_matches(start: int) -> int:
        inside = (span for span in matches if start <= span[0] and span[1] <= start + MAX_PASSAGE)
        return len({sentence.passage[slice(*span)].casefold() for span in inside})

    scores = {start: distinct_matches(start) for start in starts if start <= sentence.end - MAX_PASSAGE // 2}
    top = max(scores.values())
    equal = [start for start, score in scores.items() if score == top]
    start = sentence.start if sentence.start in equal else equal[len(equal) // 2]
    return start, max(
        (end for end in ends if start < end <= start + MAX_PASSAGE), default=start + MAX_PASSAGE
    )


def _merged(spans: list[Span]) -> tuple[Span, ...]:
    merged: list[Span] = []
    for start, end in spans:
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return tuple(merged)
