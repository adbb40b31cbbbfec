"""Deletes rows in short transactions, and then removes their text from SQLite's log."""

import time
from collections.abc import Collection
from typing import Any

from django.db import connection, models, transaction
from django.db.models import QuerySet
from django.db.models.deletion import get_candidate_relations_to_delete

from core.threads import is_serving_others

# Each transaction aims to take this long, however large its rows are.
BATCH_SECONDS = 0.03
MAX_BATCH = 500
MERGE_PAGES = 200
PAUSE_STEP_SECONDS, LONGEST_PAUSE_STEPS = 0.005, 20


def erase(rows: QuerySet[Any], *, last: Collection[type[models.Model]] = ()) -> None:
    """Deletes the rows and all that belongs to them. Call it outside a transaction.

    Rows of the models in `last` go only with their owner, so that an interrupted deletion can be repeated.
    """
    delete_in_batches(rows, last=last)
    empty_log()


def delete_in_batches(rows: QuerySet[Any], *, last: Collection[type[models.Model]] = ()) -> None:
    """Dependent rows go first, so that no deletion cascades far."""
    if not rows.exists():
        return
    relations: Any = get_candidate_relations_to_delete(rows.model._meta)
    for relation in relations:
        is_last = relation.related_model in last or getattr(
            relation.related_model, "is_erased_with_owner", False
        )
        if relation.on_delete is models.CASCADE and not is_last:
            owned = {f"{relation.field.name}__in": rows.values("pk")}
            delete_in_batches(relation.related_model._base_manager.filter(**owned))

    size = 2
    while batch := list(rows.order_by().values_list("pk", flat=True)[:size]):
        started = time.monotonic()
        with transaction.atomic():
            # Locked first, so that nobody adds a dependent row between its deletion and theirs.
            list(rows.model._base_manager.filter(pk__in=batch).select_for_update().values_list("pk"))
            rows.filter(pk__in=batch).only("pk").delete()
        seconds = time.monotonic() - started
        if len(batch) < size:
            return
        size = max(1, min(int(size * BATCH_SECONDS / max(seconds, 0.001)), 4 * size, MAX_BATCH))
        let_others_write()


def let_others_write() -> None:
    """Call it between batches. SQLite has no queue: a writer that waits tries again, and needs a gap."""
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        return
    for _ in range(LONGEST_PAUSE_STEPS):
        time.sleep(PAUSE_STEP_SECONDS)  # At least once, for writers in other processes.
        if not is_serving_others():
            return


def forget_removed_words(index: str) -> None:
    """An FTS5 index of SQLite keeps a removed row's words until its segments are merged into one."""
    if connection.vendor != "sqlite":
        return
    pages = -MERGE_PAGES  # A negative number starts a merge of all the segments.
    with connection.cursor() as cursor:
        while True:
            changes = connection.connection.total_changes
            cursor.execute(f"INSERT INTO {index} ({index}, rank) VALUES ('merge', %s)", [pages])
            if connection.connection.total_changes - changes < 2:
                return
            pages = MERGE_PAGES
            let_others_write()


def empty_log() -> None:
    """`secure_delete` overwrites deleted rows in the database file, but its log keeps their old pages."""
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        return
    with connection.cursor() as cursor:
        usual_wait = cursor.execute("PRAGMA busy_timeout").fetchone()[0]
        cursor.execute("PRAGMA wal_checkpoint(PASSIVE)")
        # Writers wait while this waits for readers, so it gives up soon. A scheduled task tries again.
        cursor.execute("PRAGMA busy_timeout = 50")
        try:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {usual_wait}")
