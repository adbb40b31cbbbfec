"""Search with no key and no network, in a full-text index of text that is already on this machine."""

import asyncio
import math
import re
import sqlite3
import threading
from collections import defaultdict
from collections.abc import Iterable
from functools import cache

from websearch.providers.base import MAX_TITLE, Hit, Query
from websearch.providers.offline_pages import Page, Passage, pages
from websearch.sites import covering, parse_address

COVERS = "the Python standard library and the Python packages installed here, such as Django and Celery"
SUGGESTED_QUESTIONS = (
    "What is a task queue?",
    "What is ASGI?",
    "Which message brokers does Celery support?",
    "How do I create a temporary file?",
)

MAX_WORDS = 24
LEAD_WORDS = 20
PASSAGES_PER_HIT = 3
# The share of a question's weight that a passage must hold. Below it, no answer beats a loose one.
MIN_COVERAGE = 0.7
# A passing mention counts for less than a word in a name, a heading or a first sentence.
MENTION = 0.65
# On a page that the question names, a word elsewhere on the page counts a little too.
CONTEXT = 0.4
# The share of the best score that another passage needs to be worth quoting beside it.
MIN_RELATIVE_SCORE = 0.7

_WORD = re.compile(r"[^\W_]+")
_DEFINITION = re.compile(r"(?P<subject>[\w -]{1,40}?) (?:\([^)]*\) )?(?:is an?|are) ")
# "What does it mean?" asks nothing about averages.
_MEAN = re.compile(r"(?<!the )\bmeans?\b")
_STOP_WORDS = frozenset(
    _WORD.findall("""
    a about am an and any are as at be been being best between but by can could d describe did do does doing
    don easiest explain for from get give good had has have he hello help her hey hi his how i if in into is
    it its just know like ll m make me my need of ok on or our please re s she should show so some
    t tell than thank thanks that the their them then there these they this those to up us use used using ve
    want was way we were what whats when where which who why will with work works would you your
    """)
)
# True of every page here, so they tell none from another.
_GENERIC_WORDS = frozenset({"python", "library", "module", "package", "docs", "documentation", "function"})
# A question and its answer often choose different ones of these.
_LIGHT_WORDS = frozenset({"calculate", "check", "compute", "create", "find", "generate", "support", "write"})


class Offline:
    async def search(self, query: Query, *, key: str) -> list[Hit]:
        return await asyncio.to_thread(_search, query)


class Index:
    """Not safe to share between threads without a lock."""

    def __init__(self, source: Iterable[Page]) -> None:
        self._rows = [(page, passage) for page in source for passage in page.passages]
        self._db = sqlite3.connect(":memory:", check_same_thread=False)
        with self._db:
            self._db.execute(
                "CREATE VIRTUAL TABLE passages"
                " USING fts5(name, heading, lead, rest, content='', tokenize=porter)"
            )
            self._db.executemany(
                "INSERT INTO passages(rowid, name, heading, lead, rest) VALUES (?, ?, ?, ?, ?)",
                ((row, *_columns(page, passage)) for row, (page, passage) in enumerate(self._rows)),
            )

    def search(self, query: Query) -> list[Hit]:
        scores = self._scores(_keywords(query.text))
        ranked = [(row, score) for row, score in scores if _is_on(self._rows[row][0], query.only_sites)]
        found: dict[tuple[str, str], list[str]] = {}
        for row, score in ranked:
            if score >= MIN_RELATIVE_SCORE * ranked[0][1]:
                page, passage = self._rows[row]
                found.setdefault((page.url, page.title), []).append(passage.text)
        return [
            Hit(url, title[:MAX_TITLE], tuple(dict.fromkeys(texts))[:PASSAGES_PER_HIT])
            for (url, title), texts in list(found.items())[: query.count]
        ]

    def _scores(self, words: list[str]) -> list[tuple[int, float]]:
        """The rows that cover the question, best first."""
        coverage = self._about(words[0]) if len(words) == 1 else self._coverage(words)
        if not coverage:
            return []
        # A page that the question names is on its subject, even where it uses other words.
        named = [row for row, (page, _) in enumerate(self._rows) if page.name.lower() in words]
        if (
            named
            and coverage.keys().isdisjoint(named)
            and not any(self._defines(row, words) for row in coverage)
        ):
            coverage = dict.fromkeys(named, 1.0)
        quoted = [f'"{word}"' for word in words]
        relevance = self._matches(" OR ".join(quoted))
        together = self._matches(f"NEAR({' '.join(quoted)}, {len(words) + 1})")
        best = max(relevance[row] for row in coverage)
        scores = {
            row: share
            * (1 + relevance[row] / best + 0.3 * (row in together) + _bonus(*self._rows[row], words))
            for row, share in coverage.items()
        }
        return sorted(scores.items(), key=lambda item: (-item[1], item[0]))

    def _defines(self, row: int, words: list[str]) -> bool:
        page, passage = self._rows[row]
        return _keywords(passage.heading) == words or _bonus(page, passage, words) > 1

    def _about(self, word: str) -> dict[int, float]:
        """Almost any word is mentioned somewhere, so one that stands alone must be a passage's subject."""
        return dict.fromkeys(self._matches(f'{{name heading}}: "{word}" OR lead: ^"{word}"'), 1.0)

    def _coverage(self, words: list[str]) -> dict[int, float]:
        """The rows that hold enough of the words. Rare words weigh more, and one that is nowhere most."""
        named = {row for word in words for row in self._matches(f'name: "{word}"')}
        held: defaultdict[int, float] = defaultdict(float)
        total = 0.0
        for word in words:
            rows = self._matches(f'"{word}"')
            weight = math.log(1 + len(self._rows) / (1 + len(rows))) * (0.3 if word in _LIGHT_WORDS else 1)
            total += weight
            urls = {self._rows[row][0].url for row in rows}
            credits = {row: CONTEXT for row in named if self._rows[row][0].url in urls}
            credits |= dict.fromkeys(rows, MENTION)
            credits |= dict.fromkeys(self._matches(f'{{name heading lead}}: "{word}"'), 1.0)
            for row, credit in credits.items():
                held[row] += weight * credit
        return {row: weight / total for row, weight in held.items() if weight / total >= MIN_COVERAGE}

    def _matches(self, expression: str) -> dict[int, float]:
        sql = "SELECT rowid, -bm25(passages, 2, 2, 2, 1) FROM passages WHERE passages MATCH ?"
        return dict(self._db.execute(sql, (expression,)))


_lock = threading.Lock()


@cache
def _index() -> Index:
    return Index(pages())


def warm() -> None:
    """Builds the index, so that the first search does not wait for it."""
    with _lock:
        _index()


def _search(query: Query) -> list[Hit]:
    with _lock:
        return _index().search(query)


def _columns(page: Page, passage: Passage) -> tuple[str, str, str, str]:
    # The end of a long first sentence is a passing mention too.
    lead = " ".join(passage.text.partition(". ")[0].split()[:LEAD_WORDS])
    return page.name, passage.heading, lead, passage.text[len(lead) :]


def _bonus(page: Page, passage: Passage, words: list[str]) -> float:
    """Favours a passage that says what something is, above all when that is the whole question."""
    is_named = _keywords(page.name) == words
    defined = _DEFINITION.match(passage.text)
    if (is_named and passage.opens_page) or (defined and _keywords(defined["subject"]) == words):
        return 1.2
    if is_named:
        # What a page says first about its own subject is the most general.
        return 0.9 if passage in page.passages[:PASSAGES_PER_HIT] else 0
    if _keywords(passage.heading) == words:
        return 0.6
    return 0.5 * passage.opens_page + 0.4 * (page.name.lower() in words) - 0.4 * passage.is_detail


def _keywords(text: str) -> list[str]:
    """Only letters and digits, so that between quotes none can be read as FTS syntax."""
    words = [
        word for word in dict.fromkeys(_WORD.findall(_MEAN.sub("", text.lower()))) if word not in _STOP_WORDS
    ]
    return [word for word in words if word not in _GENERIC_WORDS][:MAX_WORDS]


def _is_on(page: Page, sites: tuple[str, ...]) -> bool:
    if not sites:
        return True
    address = parse_address(page.url)
    return bool(address and covering(address.host, frozenset(sites)))
