"""Finding the passages for a question.

The database's full-text index (see the migration that makes it) says which passages hold a word. They are
ranked here, by BM25: the databases' own rankings differ, read every match, and either ignore how rare a word
is or count it over all agents.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import log
from uuid import UUID

from django.db import connection

from agents.knowledge.passages import is_grammar, is_vague, words
from agents.models import Passage
from websearch.policy import org_rules

MOST_CHARACTERS, MOST_WORDS = 4000, 24
# These two bound the time of a look-up: the matches read from the index, and the passages ranked.
MOST_MATCHES, SHORTLIST = 8000, 80
K1, B, USUAL_LENGTH = 1.2, 0.75, 120
TITLE_BONUS, PHRASE_BONUS, VAGUE_WEIGHT = 1.0, 0.3, 0.5
IN_PASSAGE, IN_TITLE = "w", "t"  # the index has each word behind one of these

# Each takes a limit and a JSON list of searches, and gives a JSON list of ids for each search.
_MATCHES = {
    "sqlite": """
        SELECT (SELECT json_group_array(rowid) FROM (
            SELECT rowid FROM agents_passage_fts WHERE agents_passage_fts MATCH search.value LIMIT %s
        )) FROM json_each(%s) search ORDER BY search.key""",
    "postgresql": """
        SELECT agents_passage_matches(search, %s)
        FROM json_array_elements_text(%s::json) WITH ORDINALITY list(search, place) ORDER BY place""",
}


@dataclass(frozen=True, slots=True)
class Finding:
    document_id: UUID
    title: str
    url: str
    text: str
    site: str = ""


@dataclass(frozen=True, slots=True)
class _Question:
    weights: dict[str, float]
    telling: set[str]  # the words that are enough by themselves
    phrases: set[tuple[str, str]]

    def score(self, title: str, passage: list[str]) -> float:
        """Zero for a passage that has too little to do with the question."""
        counts = Counter(word for word in passage if word in self.weights)
        titled = _key_words(words(title))
        in_title = [word for word in counts if word in titled]
        if not self._is_met_by(set(counts), in_title):
            return 0
        damping = K1 * (1 - B + B * len(passage) / USUAL_LENGTH)
        score = sum(self.weights[word] * n * (K1 + 1) / (n + damping) for word, n in counts.items())
        score += (
            TITLE_BONUS * sum(self.weights[word] for word in in_title) * len(in_title) / (len(titled) or 1)
        )
        phrases = sorted(self.phrases.intersection(pairwise(passage)))
        return score + PHRASE_BONUS * sum(self.weights[a] + self.weights[b] for a, b in phrases)

    def _is_met_by(self, shared: set[str], in_title: list[str]) -> bool:
        if shared & self.telling or len(in_title) == len(self.weights):
            return True
        # Trivial words count only together, and as most of the question.
        meant = [word for word in shared if not is_grammar(word)]
        return len(meant) > len(self.weights) / 2 and (len(meant) > 1 or not is_vague(meant[0]))


def find(agent_id: UUID, question: str, *, limit: int = 5) -> list[Finding]:
    """The best first."""
    asked = words("".join(_ends(question, MOST_CHARACTERS)))
    terms = _ends(_key_words(asked), MOST_WORDS)
    passages = Passage.objects.filter(agent_id=agent_id)
    if not terms or not (total := _count(agent_id)):
        return []
    counts, shortlist = _shortlist(agent_id, terms, total)
    scorer = _Question(
        weights={term: _weight(term, count, total) for term, count in counts.items()},
        # In a large body of knowledge, a word that most passages have is trivial too.
        telling={term for term in terms if not is_vague(term) and counts[term] <= max(20, total / 2)},
        phrases={(a, b) for a, b in pairwise(asked) if a in counts and b in counts},
    )
    rows = passages.filter(id__in=shortlist).order_by("id")
    scores = {
        Finding(document_id, title, url, text, site): scorer.score(title, held.split())
        for document_id, title, url, text, site, held in rows.values_list(
            "document_id", "document__title", "document__url", "text", "document__site", "words"
        )
    }
    return _allowed(sorted(filter(scores.get, scores), key=lambda each: -scores[each]), limit)


def _count(agent_id: UUID) -> int:
    """From the index on the agent alone. The check of the organization would read every row."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT count(*) FROM agents_passage WHERE agent_id = %s", [agent_id.hex])
        return int(cursor.fetchone()[0])


def _ends(whole: Sequence[str], most: int) -> list[str]:
    """A long message tends to have its question at the start or at the end."""
    return list(whole) if len(whole) <= most else [*whole[: most // 2], *whole[-most // 2 :]]


def _key_words(every: list[str]) -> list[str]:
    """Without the grammar, unless that is all there is, as in "Who are you?"."""
    distinct = list(dict.fromkeys(every))
    return [word for word in distinct if not is_grammar(word)] or distinct


def _weight(term: str, count: int, total: int) -> float:
    rarity = log((total + 1) / (min(count, total) + 0.5))
    return rarity * VAGUE_WEIGHT if is_vague(term) else rarity


def _shortlist(agent_id: UUID, terms: list[str], total: int) -> tuple[dict[str, int], list[int]]:
    """In about how many passages each word is, and the passages whose words weigh most."""
    most = MOST_MATCHES // max(len(terms), 4)
    matches = _matches(agent_id, [[IN_PASSAGE + term] for term in terms], most)
    holders = {IN_PASSAGE + term: set(ids) for term, ids in zip(terms, matches, strict=True)}
    # A word with more matches than were read is taken to have twice as many.
    counts = {
        term: len(ids) * (2 if len(ids) == most else 1) for term, ids in zip(terms, matches, strict=True)
    }
    if sum(counts.values()) > min(SHORTLIST, most):
        searches = _narrower_searches(counts, most)
        for search, ids in zip(searches, _matches(agent_id, searches, most // 4), strict=True):
            for token in search:
                holders.setdefault(token, set()).update(ids)
    sums: defaultdict[int, float] = defaultdict(float)
    for token, held_by in holders.items():
        weight = _weight(token[1:], counts[token[1:]], total) * (
            TITLE_BONUS / 2 if token[0] == IN_TITLE else 1
        )
        for passage_id in held_by:
            sums[passage_id] += weight
    return counts, sorted(sorted(sums), key=sums.__getitem__, reverse=True)[:SHORTLIST]


def _narrower_searches(counts: dict[str, int], most: int) -> list[list[str]]:
    """The likeliest of many matches have a word in the title, all of the words, or all of the common ones."""
    known = [term for term, count in counts.items() if count]
    common = [term for term in known if counts[term] > most]
    together = [[IN_PASSAGE + term for term in group] for group in (known, common) if len(group) > 1]
    return [[IN_TITLE + term] for term in known] + together


def _matches(agent_id: UUID, searches: list[list[str]], most: int) -> list[list[int]]:
    """For each search, the passages that have all of its tokens, which are only letters and digits."""
    queries = [" ".join(agent_id.hex + token for token in search) for search in searches]
    with connection.cursor() as cursor:
        cursor.execute(_MATCHES[connection.vendor].strip(), [most, json.dumps(queries, ensure_ascii=False)])
        return [json.loads(ids) for (ids,) in cursor.fetchall()]


def _allowed(found: list[Finding], limit: int) -> list[Finding]:
    """A site may have been blocked since its pages were read."""
    if not any(each.site for each in found[:limit]):
        return found[:limit]
    rules = org_rules(with_own_sites=True)
    return [each for each in found if not each.site or rules.allows(each.site)][:limit]
