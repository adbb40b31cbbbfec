"""Every page and list, with 1,000 organizations and 1,000,000 messages in the database.

A tenth of the messages are in one organization, with 500 members and 50 projects. Pages are asked for as its
admin, who wrote a tenth of those. They go through Django's test client. It fails if a p95 is over 100 ms, or
300 ms for the largest table.
"""

import gc
import random
import re
import time
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from django.apps import apps
from django.db import connection, transaction
from django.urls import resolve
from django.utils import timezone
from django_scopes import scope

from benchmarks.driver import percentile
from benchmarks.in_process import run_apart
from benchmarks.options import count, parser_for
from benchmarks.report import print_table

LIMIT_MS = 100
A_CONVERSATION = 10
TIMES = 20
WORDS = [
    f"{a}{b}{c}"
    for a in "bdfgklmnprst"
    for b in ("ar", "el", "in", "on", "ut")
    for c in ("a", "en", "is", "or")
]


def main(argv: list[str]) -> None:
    parser = parser_for("scale", __doc__)
    parser.add_argument("--organizations", type=count, default=1000, help="default: 1000")
    parser.add_argument("--messages", type=int, default=1_000_000, help="each with a reply; default: 1000000")
    parser.add_argument("--database-url", default="", help="a scratch database; it is filled once, and kept")
    args = parser.parse_args(argv)
    rows = run_apart(_measure, args.organizations, args.messages, database_url=args.database_url)
    print_table([["", "p50 ms", "p95 ms"], *([path, f"{p50:.0f}", f"{p95:.0f}"] for path, p50, p95 in rows)])
    if slow := [
        path for path, _, p95 in rows if p95 > LIMIT_MS * (3 if re.search("table|studies", path) else 1)
    ]:
        raise SystemExit(f"Too slow: {', '.join(slow)}")


def _measure(organizations: int, messages: int) -> list[tuple[str, float, float]]:
    from django.test import Client

    from orgs.models import Member, Organization, User

    if not Organization.objects.exists():
        _fill(organizations, messages)
    admin, operator = Client(headers={"Host": "localhost"}), Client(headers={"Host": "localhost"})
    operator.force_login(User.objects.create_superuser("operator@bench.example"))
    with scope(org=Organization.objects.get(slug="org-0").id):
        member = Member.objects.get(role="admin")
        admin.force_login(member.user)
        pages = [(admin, name, path) for name, path in _pages(member)]
    lists = ("orgs/organization", "orgs/user", "orgs/member", "orgs/auditevent", "agents/agent")
    pages += [(operator, f"operator: /admin/{each}/", f"/admin/{each}/") for each in lists]
    gc.freeze()  # As the server does when it has started.
    return [(name, *page_times(client, path)) for client, name, path in pages]


def page_times(client: Any, path: str) -> tuple[float, float]:
    times = []
    for _ in range(TIMES + 1):
        started = time.perf_counter()
        if (status := client.get(path).status_code) != 200:
            raise RuntimeError(f"{path} answered {status}.")
        times.append(1000 * (time.perf_counter() - started))
        if len(times) > 2 and times[-1] > 10 * LIMIT_MS:
            break
    return percentile(times[1:], 50) or 0, percentile(times[1:], 95) or 0


def _pages(member: Any) -> Iterator[tuple[str, str]]:
    from agents.models import Agent
    from benchmarks import scale_research
    from conversations.models import Conversation, Reply
    from orgs.admin_site import site
    from projects.models import Project

    resolve("/")  # Registers the admin's lists.
    ids = {
        "conversation": Conversation.objects.filter(owner=member).earliest("created_at").id,
        "project": Project.objects.earliest("created_at").id,
        "agent": Agent.objects.get(handle="support").id,
    }
    ids["reply"] = Reply.objects.filter(message__conversation=ids["conversation"]).earliest("created_at").id
    ids |= scale_research.fill(member)
    admin_lists = [
        f"{m._meta.app_label}/{m._meta.model_name}/" for m, a in site._registry.items() if not a.operator_only
    ]
    for path in (
        *("/", "/c/{conversation}/", "/c/?skip=500", "/inbox/", "/account/"),
        *(
            "/projects/",
            "/projects/{project}/",
            "/projects/{project}/files/",
            "/projects/{project}/settings/",
        ),
        *("/agents/", "/agents/{agent}/", "/agents/{agent}/knowledge/", "/agents/{agent}/publish/"),
        *("/agents/{agent}/conversations/", "/agents/{agent}/conversations/?show=down"),
        *(
            f"/admin/{each}"
            for each in (
                "",
                "web-search/",
                "allowance/",
                "plans/",
                "model/",
                "research/",
                "data/",
                *admin_lists,
            )
        ),
        *(
            f"/api/v1/{each}/"
            for each in ("conversations", "projects", "agents", "approvals", "usage", "web-search")
        ),
        *("/api/v1/conversations/{conversation}/messages/", "/api/v1/replies/{reply}/"),
        *scale_research.PATHS,
    ):
        yield path, path.format(**ids)


def _fill(organizations: int, messages: int) -> None:
    from billing.models import Plan
    from console.actions import create_organization

    random.seed(0)
    plan = Plan.objects.get(slug="enterprise")
    for number in range(organizations):
        share = messages // 10 if number == 0 else messages * 9 // 10 // max(organizations - 1, 1) + 10
        org = create_organization(slug=f"org-{number}", plan=plan)
        with scope(org=org.id), transaction.atomic():
            _fill_one(org, people=500 if number == 0 else 10, conversations=share // A_CONVERSATION)
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("VACUUM ANALYZE")  # As its autovacuum would have, over time.


def _fill_one(org: Any, *, people: int, conversations: int) -> None:
    def make(model: str, rows: Any) -> list[Any]:
        kind = apps.get_model(model)
        own = {} if model == "orgs.User" else {"org": org}
        return kind._base_manager.bulk_create((kind(**own, **row) for row in rows), batch_size=500)

    users = make("orgs.User", ({"email": f"{n}@{org.slug}.example"} for n in range(people)))
    members = make(
        "orgs.Member", ({"user": u, "role": "member" if n else "admin"} for n, u in enumerate(users))
    )
    projects = make("projects.Project", ({"name": f"Project {n}"} for n in range(people // 10)))
    make("projects.ProjectMember", ({"project": p, "member": m} for p in projects for m in members[:10]))
    (agent,) = make("agents.Agent", [{"handle": "support", "name": "Support", "author": members[0]}])
    make("websearch.SiteRule", ({"kind": "blocked", "site": f"{n}.example"} for n in range(people)))
    event = {"actor": users[0].email, "via": "admin", "action": "sites.added", "target": "blocked sites"}
    make("orgs.AuditEvent", (event for _ in range(conversations)))

    def place(n: int) -> dict[str, Any]:
        if n % 10 in (1, 2):
            return {"owner": random.choice(members), "project": random.choice(projects)}
        if n % 10 in (3, 4):
            return {"channel": "widget", "agent": agent}
        return {"owner": members[0] if n % 10 == 0 else random.choice(members)}

    times = [timezone.now() - timedelta(minutes=n) for n in range(conversations)]
    chats = make(
        "conversations.Conversation",
        ({"title": _text(6), "created_at": at, "updated_at": at, **place(n)} for n, at in enumerate(times)),
    )
    said = make(
        "conversations.Message",
        (
            {"conversation": c, "author": c.owner, "text": _text(15)}
            for c in chats
            for _ in range(A_CONVERSATION)
        ),
    )
    answer = {"agent": agent, "handle": "support", "status": "done"}
    make(
        "conversations.Reply", ({"message": m, "text": (t := _text(100)), "html": t, **answer} for m in said)
    )


def _text(words: int) -> str:
    return " ".join(random.choices(WORDS, k=words))
