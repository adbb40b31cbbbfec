"""Search with no key and no network, in text that is already on this machine."""

import asyncio
import threading
from collections import Counter
from dataclasses import dataclass
from functools import cache

from core.addresses import parse_address
from documents.ranking import Question, Ranker
from documents.words import is_vague, stems_of
from websearch.providers.base import MAX_TITLE, Hit, Query
from websearch.providers.offline_pages import DocPage, pages
from websearch.sites import matching_site

COVERS = "the Python standard library and the Python packages installed here, such as Django and Celery"
SUGGESTED_QUESTIONS = (
    "What is a task queue?",
    "Which message brokers does Celery support?",
    "How do I create a temporary file?",
)

PASSAGES_PER_HIT = 3
# The share of a question that a passage must cover. In a small index, a weak match is worse than none.
MIN_COVERAGE = 0.7
# The share of the best score that another passage needs to be worth quoting beside it.
MIN_RELATIVE_SCORE = 0.6
# A page's opening says what its subject is.
OPENING_BOOST = 1.5
# These words apply to every page in the index, so they do not help ranking.
_GENERIC_STEMS = frozenset(stems_of("python library module package docs documentation function mean"))


class Offline:
    async def search(self, query: Query, *, key: str) -> list[Hit]:
        return await asyncio.to_thread(_search, query)


@dataclass(frozen=True, slots=True)
class _Entry:
    page: DocPage
    text: str
    opens_page: bool
    # Stems of the page's name, of the passage's subject, and of name, heading and text together.
    name: list[str]
    subject: list[str]
    stems: list[str]


_index_lock = threading.Lock()


@cache
def _index() -> tuple[list[_Entry], Counter[str]]:
    """The passages, and how many of them have each stem."""
    entries = []
    for page in pages():
        name = stems_of(page.name)
        for passage in page.passages:
            heading, text = stems_of(passage.heading), stems_of(passage.text)
            defined = text[:1] if text[1:2] in (["is"], ["are"]) else []  # "ASGI is a standard"
            subject = name if passage.opens_page else defined or heading
            entries.append(
                _Entry(page, passage.text, passage.opens_page, name, subject, name + heading + text)
            )
    return entries, Counter(stem for entry in entries for stem in set(entry.stems))


def load_index() -> tuple[list[_Entry], Counter[str]]:
    """Builds the index once. Call it at startup so that the first search does not wait."""
    with _index_lock:
        return _index()


def _search(query: Query) -> list[Hit]:
    entries, counts = load_index()
    question = Question(query.text)
    question.terms = [term for term in question.terms if term not in _GENERIC_STEMS]
    if all(map(is_vague, question.terms)):
        return []
    ranker = Ranker(question, counts, len(entries))
    allowed = [entry for entry in entries if _is_on_sites(entry.page, query.only_sites)]
    # A page that the question names is relevant, even where its text uses other words.
    all_terms_indexed = all(map(counts.get, question.terms))
    names = {term for term in question.terms if not is_vague(term)} if all_terms_indexed else set()
    named = [entry for entry in allowed if names.issuperset(entry.name)]
    # Almost any word is mentioned somewhere, so a one-word query must match a passage's subject.
    is_one_word = len(question.terms) == 1
    matching = [e for e in allowed if ranker.coverage(e.subject if is_one_word else e.stems) >= MIN_COVERAGE]
    found: dict[tuple[str, str], dict[str, None]] = {}
    for entry in _best(ranker, named) + _best(ranker, matching):
        found.setdefault((entry.page.url, entry.page.title), {})[entry.text] = None
    hits = [
        Hit(url, title[:MAX_TITLE], tuple(texts)[:PASSAGES_PER_HIT]) for (url, title), texts in found.items()
    ]
    return hits[: query.count]


def _best(ranker: Ranker, entries: list[_Entry]) -> list[_Entry]:
    scored = [(ranker.score(e.subject, e.stems) * (OPENING_BOOST if e.opens_page else 1), e) for e in entries]
    scored.sort(key=lambda pair: -pair[0])
    return [entry for score, entry in scored if score >= MIN_RELATIVE_SCORE * scored[0][0]]


def _is_on_sites(page: DocPage, sites: tuple[str, ...]) -> bool:
    if not sites:
        return True
    address = parse_address(page.url)
    return bool(address and matching_site(address.host, frozenset(sites)))
