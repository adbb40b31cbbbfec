"""Fills the entries that the triggers emptied, and looks words up. The tables are in migration 0007.

An entry's `words` are NULL while it waits, and its `version` counts the changes to its row.
"""

import time
from collections.abc import Collection, Iterable, Iterator
from itertools import accumulate
from typing import Any, NamedTuple
from uuid import UUID

from django.db import connection, transaction

from conversations.search.terms import Query, terms_of
from conversations.search.texts import READERS, RowText
from conversations.search.triggers import ENTRIES
from core.erasing import empty_log, forget_removed_words, let_others_write

BATCH = 50
# Of an id's hex digits. Two audiences may share them, so what is found is checked again.
AUDIENCE_LENGTH = 10
# PostgreSQL's limit for the tokens of one entry: about 50,000 different words.
MAX_BYTES = 1_000_000
# The words of a title or a name are indexed once more behind this, which nobody can type.
IN_NAME = "§"
# How many of an organization's entries are scanned before the index is asked.
SCANNED = 1500

# Each gives the entries that match, newest first. PostgreSQL's has only the newest of each subject.
_MATCH_SQL = {
    "sqlite": f"""
        SELECT subject_id, kind, row_id FROM conversations_search_fts fts
        CROSS JOIN {ENTRIES} entry ON entry.id = fts.rowid
        WHERE conversations_search_fts MATCH %(search)s ORDER BY fts.rowid DESC""",
    "postgresql": f"""
        SELECT subject_id, kind, row_id FROM {ENTRIES}
        WHERE id = ANY(ARRAY(SELECT conversations_search_matches(%(search)s::tsquery, %(limit)s)))
        ORDER BY id DESC""",
}
# A whole word, a prefix, "and", "or".
_SYNTAX = {"sqlite": ('"{}"', '"{}"*', " AND ", " OR "), "postgresql": ("'{}'", "'{}':*", " & ", " | ")}


class Match(NamedTuple):
    kind: str
    row_id: UUID


class _Waiting(NamedTuple):
    id: int
    version: int
    kind: str
    row_id: UUID


def newest_names(audiences: Collection[UUID], query: Query, *, limit: int) -> dict[UUID, Match]:
    """By subject, the newest titles and names that have every term."""
    terms = {IN_NAME + term: is_prefix for term, is_prefix in query.terms.items()}
    return _look_up(audiences, terms, limit)


def newest_matches(
    org_id: UUID, audiences: Collection[UUID], query: Query, *, limit: int
) -> dict[UUID, Match]:
    """By subject, the newest entries that have every term.

    The index reads all the matches of a word. If they are many, the newest few entries have enough of them.
    """
    found = _scan(org_id, audiences, query.terms, limit)
    return found if len(found) == limit else _look_up(audiences, query.terms, limit)


def _scan(org_id: UUID, audiences: Collection[UUID], terms: dict[str, bool], limit: int) -> dict[UUID, Match]:
    patterns = [f"% {term}%" if is_prefix else f"% {term} %" for term, is_prefix in terms.items()]
    has_terms = " AND ".join(["(' ' || words || ' ') LIKE %s"] * len(patterns))
    sql = f"""SELECT subject_id, kind, row_id
        FROM (SELECT * FROM {ENTRIES} WHERE org_id = %s ORDER BY id DESC LIMIT {SCANNED}) newest
        WHERE audience IN ({", ".join(["%s"] * len(audiences))}) AND {has_terms} ORDER BY id DESC"""
    return _first_of_each_subject(sql, [org_id.hex, *map(_tag, audiences), *patterns], limit)


def _look_up(audiences: Collection[UUID], terms: dict[str, bool], limit: int) -> dict[UUID, Match]:
    word, prefix, both, either = _SYNTAX[connection.vendor]
    search = either.join(
        both.join((prefix if is_prefix else word).format(tag + term) for term, is_prefix in terms.items())
        for tag in map(_tag, audiences)
    )
    sql = _MATCH_SQL[connection.vendor].strip()
    return _first_of_each_subject(sql, {"search": search, "limit": limit}, limit)


def _first_of_each_subject(sql: str, parameters: Any, limit: int) -> dict[UUID, Match]:
    found: dict[Any, Match] = {}
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        while len(found) < limit and (row := cursor.fetchone()):
            subject_id, kind, row_id = row
            if subject_id not in found:
                found[subject_id] = Match(kind, UUID(str(row_id)))
    return {UUID(str(subject_id)): match for subject_id, match in found.items()}


def catch_up(org_id: UUID, *, seconds: float) -> bool:
    """Indexes what waits, newest first, and says whether that was all. It needs the organization's scope."""
    deadline, before = time.monotonic() + seconds, 2**62
    while waiting := _waiting(org_id, before):
        for batch in _batches(waiting):
            if time.monotonic() > deadline:
                return False
            _fill(batch)
        if len(waiting) < BATCH:
            break
        before = waiting[-1].id
        let_others_write()
    return True


def organizations_waiting() -> list[UUID]:
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT DISTINCT org_id FROM {ENTRIES} WHERE words IS NULL")
        return [UUID(str(org_id)) for (org_id,) in cursor.fetchall()]


def forget_erased() -> None:
    """Takes the words of erased rows out of SQLite's file."""
    if connection.vendor != "sqlite":
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT entries FROM conversations_search_fts_removed")
        if removed := cursor.fetchone()[0]:
            forget_removed_words("conversations_search_fts")
            cursor.execute(
                "UPDATE conversations_search_fts_removed SET entries = max(entries - %s, 0)", [removed]
            )
            empty_log()


def _waiting(org_id: UUID, before: int) -> list[_Waiting]:
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT id, version, kind, row_id FROM {ENTRIES} "
            "WHERE words IS NULL AND org_id = %s AND id < %s ORDER BY id DESC LIMIT %s",
            [org_id.hex, before, BATCH],
        )
        return [
            _Waiting(id, version, kind, UUID(str(row_id))) for id, version, kind, row_id in cursor.fetchall()
        ]


def _batches(waiting: list[_Waiting]) -> Iterator[list[_Waiting]]:
    """Each of one kind. A file can be large, so it is a batch by itself."""
    for kind in READERS:
        entries = [each for each in waiting if each.kind == kind]
        if kind == "file":
            yield from ([each] for each in entries)
        elif entries:
            yield entries


def _fill(entries: list[_Waiting]) -> None:
    texts = READERS[entries[0].kind]([each.row_id for each in entries])
    values = {
        text.row_id: (text.subject.id.hex, _tag(text.audience), words)
        for text in texts
        if text.audience and (words := _words(text))
    }
    # An entry that has changed since, or is changing, is left for the next time.
    lock = "FOR UPDATE SKIP LOCKED" if connection.vendor == "postgresql" else ""
    unchanged = f"id = (SELECT id FROM {ENTRIES} WHERE id = %s AND version = %s {lock})"
    filled, useless = [], []
    for each in entries:
        key = (each.id, each.version)
        if each.row_id in values:
            filled.append((*values[each.row_id], *key))
        else:
            useless.append(key)
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.executemany(
            f"UPDATE {ENTRIES} SET subject_id = %s, audience = %s, words = %s WHERE {unchanged}", filled
        )
        cursor.executemany(f"DELETE FROM {ENTRIES} WHERE {unchanged}", useless)


def _words(text: RowText) -> str:
    if text.parts:
        return " ".join(_that_fit(terms_of("\n".join(part.text for part in text.parts))))
    return " ".join(f"{term} {IN_NAME}{term}" for term in terms_of(str(text.subject)))


def _that_fit(terms: list[str]) -> Iterable[str]:
    sizes = accumulate(AUDIENCE_LENGTH + len(term.encode()) for term in terms)
    return (term for term, size in zip(terms, sizes, strict=True) if size <= MAX_BYTES)


def _tag(audience: UUID) -> str:
    return audience.hex[:AUDIENCE_LENGTH]
