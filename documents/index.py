"""A document that is ready to be searched: its pages, its passages and their words. Kept in memory only."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import cache, cached_property
from heapq import nlargest
from itertools import accumulate, dropwhile
from urllib.parse import unquote

from documents.base import DocumentText
from documents.passages import DocumentPassage, cut_into_parts, passages_of
from documents.ranking import Question, Ranker
from documents.words import index_terms, stems_of

# This many passages are ranked in full: those with the rarest of the words.
SHORTLIST_SIZE = 150

_PAGE_FRAGMENT = re.compile(r"(?:^|&)page=([0-9]{1,6})")


def unit_of(has_pages: bool) -> str:
    return "page" if has_pages else "part"


def counted(number: int, unit: str) -> str:
    """Such as "160 pages"."""
    return f"{number:,} {unit}" + ("" if number == 1 else "s")


class DocumentIndex:
    def __init__(
        self,
        pages: Sequence[str],
        *,
        has_pages: bool,
        unread: str = "",
        anchors: Mapping[str, int] | None = None,
    ) -> None:
        """`pages` are the document's own or, without `has_pages`, its parts."""
        self.pages, self.has_pages, self.unread, self.anchors = pages, has_pages, unread, anchors or {}
        self.length = sum(map(len, pages))

    @classmethod
    def of(cls, document: DocumentText) -> "DocumentIndex":
        pages = document.pages if document.has_pages else cut_into_parts(document.text)
        return cls(pages, has_pages=document.has_pages, unread=document.unread, anchors=document.anchors)

    @property
    def text(self) -> str:
        """A form feed ends each page but the last."""
        return ("\f" if self.has_pages else "").join(self.pages)

    @property
    def unit(self) -> str:
        return unit_of(self.has_pages)

    def count(self, number: int) -> str:
        return counted(number, self.unit)

    @cached_property
    def passages(self) -> list[DocumentPassage]:
        return list(passages_of(self.pages, is_printed=self.has_pages))

    @cached_property
    def _terms(self) -> list[str]:
        """One string for each passage. Searching those is fast, and they are no larger than the text."""
        terms_of = cache(lambda word: " ".join(index_terms(word)))
        texts = (f"{each.heading} {each.with_table_heading}" for each in self.passages)
        return [f" {' '.join(map(terms_of, text.split()))} " for text in texts]

    def matches(self, words: str, *, pages: Collection[int] = ()) -> list[DocumentPassage]:
        """The passages that match, best first."""
        question = Question(words)
        having = {term: self._places_with(f" {term} ") for term in question.terms}
        ranker = Ranker(question, {term: len(places) for term, places in having.items()}, len(self.passages))
        weights = Counter[int]()
        for term, places in having.items():
            weights.update(dict.fromkeys(places, ranker.weights[term]))
        wanted = set(pages)
        candidates = [place for place in weights if not wanted or self.passages[place].page in wanted]
        scores = {}
        for place in sorted(nlargest(SHORTLIST_SIZE, candidates, key=weights.__getitem__)):
            passage = self.passages[place]
            title = stems_of(f"{passage.heading} {passage.table_heading}")
            scores[passage] = ranker.score(title, self._terms[place].split())
        return sorted(filter(scores.get, scores), key=lambda passage: -scores[passage])

    def passages_from(self, fragment: str) -> list[DocumentPassage]:
        """Those from where an address's `#fragment` leads. None if it leads nowhere."""
        if page := _PAGE_FRAGMENT.search(fragment):
            return [each for each in self.passages if each.page == int(page[1])]
        name = unquote(fragment)
        if (offset := self.anchors.get(name)) is not None:
            starts = [0, *accumulate(map(len, self.pages))]
            return [each for each in self.passages if starts[each.page - 1] + each.end > offset]
        # Sites that render Markdown in the browser name a section after its heading.
        words = stems_of(name)
        return list(dropwhile(lambda each: not words or stems_of(each.heading) != words, self.passages))

    def _places_with(self, term: str) -> list[int]:
        return [place for place, terms in enumerate(self._terms) if term in terms]
