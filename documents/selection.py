"""Chooses what a model is given of a document, and what goes first when there is less room."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, takewhile

from documents.index import DocumentIndex
from documents.passages import HEADING, MAX_HEADING, DocumentPassage
from documents.ranking import Question
from documents.sentences import split_sentences
from documents.tables import table_heading_at
from documents.words import index_terms

# All in characters. A document of up to SHORT is given whole, unless words are looked for in it.
SHORT, BEST_PASSAGES, REQUESTED_PAGES = 12_000, 7800, 40_000
OUTLINE, SECTION = 1000, 4500
# What a passage's label, such as "[p. 41]", adds to it without its heading.
LABEL = 14


@dataclass(frozen=True, slots=True)
class Selection:
    document: DocumentIndex
    # The most relevant first.
    passages: Sequence[DocumentPassage]
    # What they were ranked by.
    words: str
    outline: Sequence[str] = ()
    found_nothing: bool = False
    are_whole_pages: bool = False
    # Pages that were asked for, beyond what one call gives.
    postponed: Sequence[int] = ()

    @property
    def size(self) -> int:
        return sum(map(_size, self.passages)) + sum(map(len, self.outline))

    @property
    def is_whole(self) -> bool:
        return len(self.passages) == len(self.document.passages) and all(
            a == b for a, b in zip(_in_order(self.passages), self.document.passages, strict=True)
        )

    def within(self, limit: int) -> "Selection":
        """Without the least relevant passages. If even the best is too long, its best sentences."""
        if self.size <= limit:
            return self
        best, *others = self.passages
        if _size(best) > limit:
            return replace(self, passages=[_narrowed(best, limit, self.words)], outline=())
        return replace(self, passages=_that_fit([best, *others], limit), outline=())

    def in_reading_order(self) -> list[DocumentPassage]:
        """With neighbours on a page joined."""
        runs: list[DocumentPassage] = []
        for passage in _in_order(self.passages):
            page = self.document.pages[passage.page - 1]
            if runs and runs[-1].page == passage.page and not page[runs[-1].end : passage.start].strip():
                runs[-1] = replace(runs[-1], text=page[runs[-1].start : passage.end])
            else:
                runs.append(passage)
        return runs


def select(
    document: DocumentIndex,
    *,
    find: str = "",
    pages: Sequence[int] = (),
    question: str = "",
    fragment: str = "",
) -> Selection:
    """`find` and `pages` are the model's choice. Without them, the question and `#fragment` count."""
    if pages and not find:
        totals = accumulate(len(document.pages[page - 1]) for page in pages)
        count = max(sum(total <= REQUESTED_PAGES for total in totals), 1)
        return replace(
            whole(document, question, pages=pages[:count]), are_whole_pages=True, postponed=pages[count:]
        )
    if document.length <= (BEST_PASSAGES if find else SHORT):
        return whole(document, find or question, pages=pages)
    section = [] if pages or not fragment else document.passages_from(fragment)
    if find:
        matches = document.matches(find, pages=pages)
        if matches or pages:
            passages = _that_fit([*matches[:1], *_opening(section, SECTION // 2), *matches], BEST_PASSAGES)
            return Selection(document, passages, find, found_nothing=not matches)
    outline, matches = _outline(document), document.matches(question)
    start = document.passages[: BEST_PASSAGES // LABEL]
    room = BEST_PASSAGES - sum(map(len, outline))
    ranked = [*_opening(section, SECTION), *matches[:1], *start[:1], *matches]
    passages = _that_fit([*ranked, *_opening(start, room)], room)
    return Selection(document, passages, question, outline, found_nothing=bool(find))


def whole(document: DocumentIndex, words: str, *, pages: Sequence[int] = ()) -> Selection:
    """Everything, or all of some pages."""
    passages = [each for each in document.passages if not pages or each.page in pages]
    matches = document.matches(words, pages=pages) if len(passages) > 1 else []
    return Selection(document, list(dict.fromkeys([*matches, *passages])), words)


def _size(passage: DocumentPassage) -> int:
    return len(passage.with_table_heading) + len(passage.heading) + LABEL


def _in_order(passages: Iterable[DocumentPassage]) -> list[DocumentPassage]:
    return sorted(passages, key=lambda passage: (passage.page, passage.start))


def _that_fit(passages: Iterable[DocumentPassage], room: int) -> list[DocumentPassage]:
    kept = []
    for passage in dict.fromkeys(passages):
        if _size(passage) <= room:
            kept.append(passage)
            room -= _size(passage)
    return kept


def _opening(passages: Sequence[DocumentPassage], room: int) -> list[DocumentPassage]:
    """The first ones, without a gap."""
    sizes = takewhile(lambda total: total <= room, accumulate(map(_size, passages)))
    return list(passages[: max(len(list(sizes)), 1)])


def _narrowed(passage: DocumentPassage, limit: int, words: str) -> DocumentPassage:
    """The run of sentences or rows that has most of the words."""
    room = max(limit - _size(passage) + len(passage.text), limit // 2)
    spans, terms = list(split_sentences(passage.text, max_length=room)), set(Question(words).terms)
    found = [terms.intersection(index_terms(passage.text[start:end])) for start, end in spans]
    runs = []
    for first, (start, _) in enumerate(spans):
        last = max(place for place, (_, end) in enumerate(spans) if end - start <= room)
        # Of equal runs, the one that starts with a match: what follows a word tends to say more about it.
        runs.append((len(set().union(*found[first : last + 1])), len(found[first]), -start, spans[last][1]))
    *_, minus_start, end = max(runs)
    start = -minus_start
    table_heading = passage.table_heading or table_heading_at(passage.text, start)
    return replace(
        passage, start=passage.start + start, text=passage.text[start:end], table_heading=table_heading
    )


def _outline(document: DocumentIndex) -> list[str]:
    """The headings with their pages, down to the lowest level that fits."""
    unit = "p." if document.has_pages else "part"
    headings = [
        (len(match[1]), f"{match[2].strip()[:MAX_HEADING]} ({unit} {number})")
        for number, page in enumerate(document.pages, 1)
        for match in HEADING.finditer(page)
    ]
    lines: list[str] = []
    for depth in range(1, 7):
        deeper = [line for level, line in headings if level <= depth]
        if (length := sum(map(len, deeper))) > OUTLINE:
            # A sample over the whole document says more than its first headings.
            return lines if len(lines) > 3 else deeper[:: length // OUTLINE + 1]
        lines = deeper
    return lines
