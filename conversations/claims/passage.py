"""The short quotation that is kept with a claim."""

from typing import NamedTuple

from conversations.claims.source import Comparison
from documents.passages import Place
from documents.quoting import find_quotation, parts_of
from documents.sentences import Span, split_sentences
from documents.words import WORD, stem_of, words_of

MAX_PASSAGE, SHORTEST_ALONE = 300, 5  # characters, words


class Excerpt(NamedTuple):
    text: str = ""
    source: int | None = None  # an index into the comparison's sources
    marks: tuple[Span, ...] = ()  # where it has the claim's words
    place: Place | None = None


def closest_excerpt(comparison: Comparison) -> Excerpt:
    candidates = (*comparison.closest, *comparison.sentences_with(comparison.keys))
    best = next((sentence for sentence in candidates if sentence.passage), None)
    return _excerpt(comparison, best.passage, best.start, best.end) if best else Excerpt()


def quoted_excerpt(comparison: Comparison, quotation: str) -> Excerpt | None:
    """In the source's own words. None unless every part of the quotation is in a source."""
    parts, excerpts = [part.strip("\"'“”.,;: ") for part in parts_of(quotation)[:10]], []
    near = [(each.passage, each.start) for each in comparison.closest]
    starts = near + [(passage, 0) for source in comparison.sources for passage in source.passages]
    for part in parts:
        spans = ((passage, find_quotation(part, passage, start)) for passage, start in starts)
        found = next(((passage, *span) for passage, span in spans if span), None)
        if not found or (len(words_of(part)) < 2 and not any(map(str.isdigit, part))):
            return None
        passage, start, end = found
        # A scrap can mislead without its sentence.
        if len(parts) > 1 or len(words_of(part)) < SHORTEST_ALONE:
            around = [span for span in split_sentences(passage) if span[0] < end and start < span[1]]
            start, end = around[0][0], around[-1][1]
        excerpts.append(_excerpt(comparison, passage, start, end + passage.startswith(".", end)))
    return max(excerpts, key=lambda each: (len(each.marks), len(each.text)), default=None)


def _excerpt(comparison: Comparison, passage: str, start: int, end: int) -> Excerpt:
    words = [(m.start(), max(m.end(), m.end(1))) for m in WORD.finditer(passage, start, end)]
    matches = [span for span in words if stem_of(passage[slice(*span)]) in comparison.keys]
    if end - start > MAX_PASSAGE:
        # The stretch with the most matches, which starts a little before one and is cut between words.
        starts = [min(a for a, _ in words if a >= min(left - 60, end - MAX_PASSAGE)) for left, _ in matches]
        start = max(
            [start, *starts], key=lambda at: sum(at <= a and b <= at + MAX_PASSAGE for a, b in matches)
        )
        ends = [b for b in (end, *(b for _, b in words)) if start < b <= start + MAX_PASSAGE]
        end = max(ends, default=start + MAX_PASSAGE)
    marks: list[Span] = []
    for left, right in ((a - start, b - start) for a, b in matches if start <= a and b <= end):
        marks.append((marks.pop()[0] if marks and left <= marks[-1][1] else left, right))
    index, source = next(pair for pair in enumerate(comparison.sources) if passage in pair[1].passages)
    if (place := source.places.get(passage)) and place.start is not None:
        place = Place(place.page, place.start + start)
    return Excerpt(passage[start:end], index, tuple(marks), place)
