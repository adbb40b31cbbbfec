"""Finding passages with the database's own full-text search. The migrations make both kinds of index."""

from dataclasses import dataclass
from uuid import UUID

from django.db import connection

from agents.knowledge.passages import words
from agents.models import Passage
from websearch.policy import org_rules
from websearch.sites import parse_address

MOST_WORDS = 24
_COMMON = frozenset(
    [
        "a",
        "an",
        "and",
        "are",
        "as",
        "at",
        "be",
        "by",
        "can",
        "do",
        "does",
        "for",
        "from",
        "how",
        "i",
        "in",
        "is",
        "it",
        "me",
        "my",
        "of",
        "on",
        "or",
        "our",
        "that",
        "the",
        "this",
        "to",
        "we",
        "what",
        "when",
        "where",
        "which",
        "who",
        "why",
        "will",
        "with",
        "you",
        "your",
    ]
)


@dataclass(frozen=True, slots=True)
class Finding:
    document_id: UUID
    title: str
    url: str
    text: str


def find(agent_id: UUID, question: str, *, limit: int = 5) -> list[Finding]:
    """The best first."""
    terms = [word for word in dict.fromkeys(words(question[:2000])) if word not in _COMMON][:MOST_WORDS]
    ids = _best_ids(agent_id, terms, limit) if terms else []
    rows = Passage.objects.filter(id__in=ids).values_list(
        "id", "document_id", "document__title", "document__url", "text"
    )
    found = [Finding(*row[1:]) for row in sorted(rows, key=lambda row: ids.index(row[0]))]
    if not any(each.url for each in found):
        return found
    # A site may have been blocked since its pages were read.
    rules = org_rules(with_own_sites=True)
    return [each for each in found if not (address := parse_address(each.url)) or rules.allows(address.host)]


def _best_ids(agent_id: UUID, terms: list[str], limit: int) -> list[int]:
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            any_word = " OR ".join(f'"{term}"' for term in terms)
            cursor.execute(
                "SELECT rowid FROM agents_passage_fts WHERE agents_passage_fts MATCH %s "
                "ORDER BY bm25(agents_passage_fts, 0, 1) LIMIT %s",
                [f'agent_id:"{agent_id.hex}" AND words:({any_word})', limit],
            )
        else:
            cursor.execute(
                "SELECT id FROM agents_passage, websearch_to_tsquery('english', %s) query "
                "WHERE agent_id = %s AND vector @@ query ORDER BY ts_rank(vector, query, 1) DESC LIMIT %s",
                [" or ".join(terms), agent_id, limit],
            )
        return [row[0] for row in cursor.fetchall()]
