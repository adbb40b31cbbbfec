"""The sidebar's search, among 100,000 messages with their replies, in conversations of ten.

One member owns 80% of them and shares the rest in 20 projects. A message has 15 words and a reply 150, with
three sources. The words are made up, and as unevenly frequent as a language's (Zipf's law, 50,000 words).
Requests go through Django's test client. It fails if a p95 is over 100 ms.
"""

import gc
import random
import time
from datetime import timedelta
from itertools import accumulate
from typing import Any

from django.db import connection, transaction
from django.utils import timezone
from django_scopes import scope

from benchmarks.in_process import run_apart
from benchmarks.options import parser_for
from benchmarks.report import print_table
from benchmarks.scale import A_CONVERSATION, LIMIT_MS, page_times

VOCABULARY, PROJECTS = 50_000, 20

_chance = random.Random(0)
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
# Commonest first.
WORDS = list(
    dict.fromkeys(
        "".join(_chance.choices(_SYLLABLES, k=_chance.randint(2, 4))) for _ in range(2 * VOCABULARY)
    )
)[:VOCABULARY]
_WEIGHTS = list(accumulate(1 / rank for rank in range(1, VOCABULARY + 1)))
SEARCHES = {
    "the commonest word, in every message": WORDS[0],
    "its first two letters": WORDS[0][:2],
    "the three commonest words": " ".join(WORDS[:3]),
    "the eight commonest words": " ".join(WORDS[:8]),
    "the 100th word": WORDS[99],
    "the 3,000th word": WORDS[2999],
    "a rare word": WORDS[-1],
    "the commonest word and a rare one": f"{WORDS[0]} {WORDS[-1]}",
    "the seven commonest and a rare one": " ".join([*WORDS[:7], WORDS[-1]]),
    "a word in every message but the newest 3,000": "bygone",
    "a word that is nowhere": "nowhere",
}


def main(argv: list[str]) -> None:
    parser = parser_for("search", __doc__)
    parser.add_argument("--messages", type=int, default=100_000, help="each with a reply; default: 100000")
    parser.add_argument("--database-url", default="", help="a scratch database; it is filled once, and kept")
    args = parser.parse_args(argv)
    rows = run_apart(_measure, args.messages, database_url=args.database_url)
    print_table([["", "p50 ms", "p95 ms"], *([name, f"{p50:.0f}", f"{p95:.0f}"] for name, p50, p95 in rows)])
    if slow := [name for name, _, p95 in rows if p95 > LIMIT_MS]:
        raise SystemExit(f"Too slow: {', '.join(slow)}")


def _measure(messages: int) -> list[tuple[str, float, float]]:
    from django.test import Client

    from orgs.models import Organization, User

    if not Organization.objects.exists():
        _fill(messages)
    _index(Organization.objects.get())
    client = Client(headers={"Host": "localhost"})
    client.force_login(User.objects.get())
    gc.freeze()  # As the server does when it has started.
    paths = {name: f"/c/?q={words}" for name, words in SEARCHES.items()} | {"the list, with no search": "/c/"}
    rows = [(name, *page_times(client, path)) for name, path in paths.items()]
    _erase_one(Organization.objects.get())
    return rows


def _index(org: Any) -> None:
    from conversations.search.index import catch_up

    started = time.perf_counter()
    with scope(org=org.id):
        catch_up(org.id, seconds=3600)
    print(f"Indexing took {time.perf_counter() - started:.0f} s.")
    if connection.vendor == "postgresql":
        connection.cursor().execute("VACUUM ANALYZE")  # As its autovacuum would have, over time.


def _erase_one(org: Any) -> None:
    from conversations.models import Conversation
    from conversations.search.index import forget_erased

    with scope(org=org.id):
        Conversation.objects.earliest("created_at").delete()
    started = time.perf_counter()
    forget_erased()
    print(
        f"Clearing a deleted conversation out of the index's file took {time.perf_counter() - started:.1f} s."
    )


def _fill(messages: int) -> None:
    from billing.models import Plan
    from console.actions import create_organization
    from conversations.models import Conversation, Message, Reply
    from orgs.models import Member, User
    from projects.models import Project, ProjectMember

    org = create_organization(slug="bench", plan=Plan.objects.get(slug="enterprise"))
    with scope(org=org.id), transaction.atomic():
        member = Member.objects.create(org=org, user=User.objects.for_email("dana@bench.example"))
        projects = Project.objects.bulk_create(Project(org=org, name=_text(2)) for _ in range(PROJECTS))
        ProjectMember.objects.bulk_create(ProjectMember(org=org, project=p, member=member) for p in projects)
        for number in range(messages // A_CONVERSATION, 0, -1):
            chat = Conversation.objects.create(
                org=org,
                owner=member,
                project=None if number % 5 else _chance.choice(projects),
                title=_text(6),
                updated_at=timezone.now() - timedelta(hours=number),
            )
            ending = " bygone" if number * A_CONVERSATION > 3000 else ""
            said = Message.objects.bulk_create(
                Message(org=org, conversation=chat, author=member, text=_text(15) + ending)
                for _ in range(A_CONVERSATION)
            )
            Reply.objects.bulk_create(
                Reply(org=org, message=each, status="done", text=_text(150), sources=_sources())
                for each in said
            )


def _sources() -> list[dict[str, str]]:
    return [{"title": _text(6), "site": f"{_text(1)}.example"} for _ in range(3)]


def _text(words: int) -> str:
    return " ".join(_chance.choices(WORDS, cum_weights=_WEIGHTS, k=words))
