"""Finding the passages of an agent's knowledge for a question.

The database's full-text index finds the passages that contain a word, and documents/ranking.py ranks them.
Native ranking differs by database, reads every match, and ignores word rarity or counts it over all agents.
"""

import json
from collections import defaultdict
from dataclasses import dataclass
from uuid import UUID

from django.db import connection

from agents.knowledge.indexing import outdated_documents, stems_to_store
from agents.models import Passage
from documents.ranking import TITLE_BONUS, Question, Ranker, term_weight
from documents.words import MAX_STEM_LENGTH, fold, stem_of, stems_of, words_of
from websearch.policy import org_rules

# These two bound the time of a look-up: the matches read from the index, and the passages ranked.
MAX_MATCHES, SHORTLIST_SIZE = 8000, 80
# Each indexed word has one of these prefixes. See agents/migrations/0002_full_text.py.
IN_PASSAGE, IN_TITLE = "w", "t"

# Each takes a limit and a JSON list of searches, and gives a JSON list of ids for each search.
_MATCH_SQL = {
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
    """The passages that best match `text`, best first."""
    question = Question(text)
    if not question.terms or not (total := _passage_count(agent_id)):
        return []
    is_outdated = outdated_documents().filter(agent_id=agent_id).exists()
    counts, shortlist = _shortlist(agent_id, _spellings(question, is_outdated), total)
    ranker, scores = Ranker(question, counts, total), {}
    rows = Passage.objects.filter(agent_id=agent_id, id__in=shortlist).order_by("id")
    for document_id, title, url, text, site, stored in rows.values_list(
        "document_id", "document__title", "document__url", "text", "document__site", "words"
    ):
        stems = stems_to_store(title, text) if is_outdated else stored
        hit = KnowledgeHit(document_id, title, url, text, site)
        scores[hit] = ranker.score(stems_of(title), stems.split())
    hits = [hit for hit, score in scores.items() if score]
    return _without_blocked_sites(sorted(hits, key=lambda hit: -scores[hit]), limit)


def _spellings(question: Question, is_outdated: bool) -> dict[str, set[str]]:
    """The forms each term may be indexed under. Earlier releases stemmed a word to itself or a prefix."""
    spellings = {term: {term} for term in question.terms}
    for word in words_of(question.text) if is_outdated else ():
        if (term := stem_of(word)) in spellings:
            spellings[term] |= {fold(word)[:length] for length in (*range(3, MAX_STEM_LENGTH + 1), None)}
    return spellings


def _passage_count(agent_id: UUID) -> int:
    """Raw SQL, to use only the index on agent_id: the ORM's organization filter would read every row."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT count(*) FROM agents_passage WHERE agent_id = %s", [agent_id.hex])
        return int(cursor.fetchone()[0])


def _shortlist(
    agent_id: UUID, spellings: dict[str, set[str]], total: int
) -> tuple[dict[str, int], list[int]]:
    """Returns the approximate number of passages with each term, and the ids of the best candidates."""
    pairs = [(term, each) for term, stored_as in spellings.items() for each in sorted(stored_as)]
    limit = MAX_MATCHES // max(len(spellings), 4)
    ids_by_token: defaultdict[str, set[int]] = defaultdict(set)
    matches = _matches(agent_id, [[IN_PASSAGE + each] for _, each in pairs], limit)
    for (term, _), ids in zip(pairs, matches, strict=True):
        ids_by_token[IN_PASSAGE + term].update(ids)
    # For a term that reached the limit, estimate twice as many matches as were read.
    counts = {token[1:]: len(ids) * (2 if len(ids) >= limit else 1) for token, ids in ids_by_token.items()}
    if sum(counts.values()) > min(SHORTLIST_SIZE, limit):
        searches = _narrower_searches(counts, limit)
        for search, ids in zip(searches, _matches(agent_id, searches, limit // 4), strict=True):
            for token in search:
                ids_by_token[token].update(ids)
    weights: defaultdict[int, float] = defaultdict(float)
    for token, passage_ids in ids_by_token.items():
        prefix, term = token[0], token[1:]
        weight = term_weight(term, counts[term], total) * (TITLE_BONUS / 2 if prefix == IN_TITLE else 1)
        for passage_id in passage_ids:
            weights[passage_id] += weight
    return counts, sorted(sorted(weights), key=weights.__getitem__, reverse=True)[:SHORTLIST_SIZE]


def _narrower_searches(counts: dict[str, int], limit: int) -> list[list[str]]:
    """Searches for the likeliest of many matches: a term in the title, all terms, or all common terms."""
    known = [term for term, count in counts.items() if count]
    common = [term for term in known if counts[term] > limit]
    together = [[IN_PASSAGE + term for term in group] for group in (known, common) if len(group) > 1]
    return [[IN_TITLE + term] for term in known] + together


def _matches(agent_id: UUID, searches: list[list[str]], limit: int) -> list[list[int]]:
    """For each search, the passages that have all of its tokens, which are only letters and digits."""
    queries = [" ".join(agent_id.hex + token for token in search) for search in searches]
    with connection.cursor() as cursor:
        cursor.execute(
            _MATCH_SQL[connection.vendor].strip(), [limit, json.dumps(queries, ensure_ascii=False)]
        )
        return [json.loads(ids) for (ids,) in cursor.fetchall()]


def _without_blocked_sites(found: list[KnowledgeHit], limit: int) -> list[KnowledgeHit]:
    """A site may have been blocked since its pages were read."""
    if not any(each.site for each in found[:limit]):
        return found[:limit]
    rules = org_rules(with_own_sites=True)
    return [each for each in found if not each.site or rules.allows(each.site)][:limit]
