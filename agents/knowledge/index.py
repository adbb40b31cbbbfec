"""Finding the passages of an agent's knowledge for a question.

The database's full-text index says which passages hold a word, and documents/ranking.py ranks those. The
databases' own rankings differ, read every match, and ignore how rare a word is or count it over all agents.
"""

import json
from collections import defaultdict
from dataclasses import dataclass
from uuid import UUID

from django.db import connection

from agents.knowledge.indexing import outdated, stems_to_store
from agents.models import Passage
from documents.ranking import TITLE_BONUS, Question, Ranker, term_weight
from documents.words import MAX_STEM_LENGTH, fold, stem_of, stems_of, words_of
from websearch.policy import org_rules

# These two bound the time of a look-up: the matches read from the index, and the passages ranked.
MAX_MATCHES, SHORTLIST = 8000, 80
# The index has each word behind one of these prefixes. See the migration that makes it.
IN_PASSAGE, IN_TITLE = "w", "t"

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
class KnowledgeHit:
    document_id: UUID
    title: str
    url: str
    text: str
    site: str = ""


def find(agent_id: UUID, text: str, *, limit: int = 5) -> list[KnowledgeHit]:
    """The best first."""
    question = Question(text)
    if not question.terms or not (total := _count(agent_id)):
        return []
    is_outdated = outdated().filter(agent_id=agent_id).exists()
    counts, shortlist = _shortlist(agent_id, _spellings(question, is_outdated), total)
    ranker, scores = Ranker(question, counts, total), {}
    rows = Passage.objects.filter(agent_id=agent_id, id__in=shortlist).order_by("id")
    for document_id, title, url, text, site, stored in rows.values_list(
        "document_id", "document__title", "document__url", "text", "document__site", "words"
    ):
        stems = stems_to_store(title, text) if is_outdated else stored
        scores[KnowledgeHit(document_id, title, url, text, site)] = ranker.score(
            stems_of(title), stems.split()
        )
    return _allowed(sorted(filter(scores.get, scores), key=lambda each: -scores[each]), limit)


def _spellings(question: Question, is_outdated: bool) -> dict[str, set[str]]:
    """What each term may be stored as. Any earlier release's stem is the word itself, or a start of it."""
    spellings = {term: {term} for term in question.terms}
    for word in words_of(question.text) if is_outdated else ():
        if (term := stem_of(word)) in spellings:
            spellings[term] |= {fold(word)[:length] for length in (*range(3, MAX_STEM_LENGTH + 1), None)}
    return spellings


def _count(agent_id: UUID) -> int:
    """From the index on the agent alone. The check of the organization would read every row."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT count(*) FROM agents_passage WHERE agent_id = %s", [agent_id.hex])
        return int(cursor.fetchone()[0])


def _shortlist(
    agent_id: UUID, spellings: dict[str, set[str]], total: int
) -> tuple[dict[str, int], list[int]]:
    """In about how many passages each term is, and the passages whose terms weigh most."""
    pairs = [(term, each) for term, stored_as in spellings.items() for each in sorted(stored_as)]
    most = MAX_MATCHES // max(len(spellings), 4)
    holders: defaultdict[str, set[int]] = defaultdict(set)
    for (term, _), ids in zip(
        pairs, _matches(agent_id, [[IN_PASSAGE + each] for _, each in pairs], most), strict=True
    ):
        holders[IN_PASSAGE + term].update(ids)
    # A term with more matches than were read is taken to have twice as many.
    counts = {token[1:]: len(ids) * (2 if len(ids) >= most else 1) for token, ids in holders.items()}
    if sum(counts.values()) > min(SHORTLIST, most):
        searches = _narrower_searches(counts, most)
        for search, ids in zip(searches, _matches(agent_id, searches, most // 4), strict=True):
            for token in search:
                holders[token].update(ids)
    sums: defaultdict[int, float] = defaultdict(float)
    for token, held_by in holders.items():
        weight = term_weight(token[1:], counts[token[1:]], total) * (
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


def _allowed(found: list[KnowledgeHit], limit: int) -> list[KnowledgeHit]:
    """A site may have been blocked since its pages were read."""
    if not any(each.site for each in found[:limit]):
        return found[:limit]
    rules = org_rules(with_own_sites=True)
    return [each for each in found if not each.site or rules.allows(each.site)][:limit]
