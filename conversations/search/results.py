"""A member's search: each conversation or file that matches, with the matching words and a link to them."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.utils.safestring import SafeString, mark_safe

from conversations.models import Attachment, Conversation
from conversations.search import index
from conversations.search.terms import Query
from conversations.search.texts import READERS, Part, RowText
from documents.excerpts import Hit, densest, excerpt_at, marked
from orgs.models import Member
from projects.access import project_ids

PAGE_SIZE, MAX_RESULTS = 20, 200
# This many whose title or name matches come before the rest.
NAMES_FIRST = 5
# How long a search may spend on what is not indexed yet.
CATCH_UP_SECONDS = 0.25
# Characters shown around a match.
BEFORE, AFTER = 25, 90


@dataclass(frozen=True, slots=True)
class SearchResult:
    url: str
    title: SafeString
    is_file: bool
    # The project that it is in or, of an attachment, the conversation.
    within: str
    at: datetime
    excerpt: SafeString
    is_source: bool
    is_replaced: bool


@dataclass(frozen=True, slots=True)
class ResultPage:
    results: list[SearchResult]
    # What to skip for the next page, if there is one.
    next: int | None = None
    is_cut_off: bool = False
    is_indexing: bool = False


def search(member: Member, typed: str, *, skip: int = 0) -> ResultPage:
    query, end = Query(typed), min(skip + PAGE_SIZE, MAX_RESULTS)
    if not query.terms:
        return ResultPage([])
    is_indexed = index.catch_up(member.org_id, seconds=CATCH_UP_SECONDS)
    audiences = {member.id, *project_ids(member).values_list("project_id", flat=True)}
    named = index.newest_names(audiences, query, limit=NAMES_FIRST)
    matches = list((named | index.newest_matches(member.org_id, audiences, query, limit=end + 1)).values())
    has_more = len(matches) > end
    return ResultPage(
        [_result(text, query) for text in _read(matches[skip:end]) if _is_visible(text, audiences)],
        next=end if has_more and end < MAX_RESULTS else None,
        is_cut_off=has_more and end == MAX_RESULTS,
        is_indexing=not is_indexed,
    )


def _read(matches: list[index.Match]) -> list[RowText]:
    texts = {}
    for kind in {each.kind for each in matches}:
        for text in READERS[kind]([each.row_id for each in matches if each.kind == kind]):
            texts[kind, text.row_id] = text
    return [texts[each] for each in matches if each in texts]


def _is_visible(text: RowText, audiences: Collection[UUID]) -> bool:
    """The index only suggests rows. What is shown is read from them, and judged as they are now."""
    is_partial = isinstance(text.subject, Attachment) and not text.subject.is_whole
    return text.audience in audiences and not is_partial


def _result(text: RowText, query: Query) -> SearchResult:
    subject, (part, hits) = text.subject, _best_part(text.parts, query)
    hit = densest(hits, before=BEFORE, after=AFTER)
    url = subject.get_absolute_url() + part.place
    if isinstance(subject, Attachment) and hit:
        url += f"&mark={hit.start}-{_end_of_run(hit, hits)}#mark"
    excerpt = excerpt_at(part.text, hit.start if hit else 0, query.hits, before=BEFORE, after=AFTER)
    return SearchResult(
        url=url,
        title=mark_safe(marked(str(subject), query.hits)),
        is_file=not isinstance(subject, Conversation),
        within=str(subject.conversation if isinstance(subject, Attachment) else subject.project or ""),
        at=subject.created_at if isinstance(subject, Attachment) else subject.updated_at,
        # A short first message is also the title.
        excerpt=mark_safe("" if part.text == str(subject) else excerpt),
        is_source=part.is_source,
        is_replaced=text.is_replaced,
    )


def _best_part(parts: list[Part], query: Query) -> tuple[Part, list[Hit]]:
    """The first that has most of the terms."""
    best, best_hits, most = parts[0] if parts else Part(""), [], 0
    for part in parts:
        hits = query.best_hits(part.text)
        if (count := len({hit.term for hit in hits})) > most:
            best, best_hits, most = part, hits, count
        if most == len(query.terms):
            break
    return best, best_hits


def _end_of_run(first: Hit, hits: list[Hit]) -> int:
    """Hits that touch are one match, as the pairs of characters in a Chinese word are."""
    end = first.end
    for hit in sorted(hits):
        if first.start <= hit.start <= end + 1:
            end = max(end, hit.end)
    return end
