"""For `scale`: the largest table, a report, all the watches that a person may have, and what they rest on."""

from typing import Any

from django.utils import timezone

from agents.models import Agent
from billing.models import Subscription
from billing.tokens import Budget, Spend
from conversations.engine import snapshots
from conversations.engine.draft import Draft
from conversations.engine.events import Feed
from conversations.engine.gate import Gate
from conversations.engine.sources import Source
from conversations.models import Attachment, Conversation, Message, Reply
from documents.index import DocumentIndex
from orgs.models import Member
from orgs.notifications import notify
from research.models import Study, Watch
from research.watches.actions import MAX_WATCHES
from research.writing.table import markdown_table
from websearch.fetch import FetchedPage
from websearch.models import MAX_COLUMNS, MAX_ROWS, MAX_STEPS

COLUMNS = [f"Plan {n}" for n in range(MAX_COLUMNS)]
PASSAGE = " ".join(
    f"Plan {n} costs ${n + 10} for each user a month, and comes with support." for n in range(MAX_COLUMNS)
)
VALUES = [f"${n + 10}" for n in range(MAX_COLUMNS)]
PATHS = (
    *("/c/{table_chat}/", "/studies/{table}/card/", "/studies/{table}/steps/1/", "/c/{report_chat}/"),
    *("/watches/", "/watches/{watch}/", "/replies/{report_reply}/watch/", "/replies/{report_reply}/print/"),
    *("/snapshots/{snapshot}/?page=200", "/attachments/{attachment}/?page=200"),
    *("/api/v1/studies/", "/api/v1/studies/{table}/", "/api/v1/studies/{table}/export.xlsx"),
    *("/api/v1/watches/", "/api/v1/watches/{watch}/", "/api/v1/snapshots/{snapshot}/"),
)


def fill(member: Member) -> dict[str, Any]:
    """Returns what PATHS name."""
    agent = Agent.objects.get(handle=Agent.RESEARCHER)
    (table, _), (report, result) = (
        _study(member, agent, "table", MAX_ROWS),
        _study(member, agent, "report", MAX_STEPS),
    )
    own = {name: getattr(report, name) for name in ("org_id", "owner", "conversation", "agent", "time_zone")}
    compared = {"tool": "report_changes", "status": "succeeded", "summary": "It rose [1].", "quotations": []}
    run = _reply(report.conversation, agent, "step", 1, [compared])
    for _ in range(MAX_WATCHES):
        watch = Watch.objects.create(**own, reply=result, every="day", at="09:00", since="2027-01-01")
        notify(member, "A watch has found a change", watch.get_absolute_url())
        for _ in range(50):
            watch.runs.create(
                org_id=member.org_id, role="watch", status="done", changed=True, reply=run, answer=run
            )
    for each in Member.objects.all():
        Budget.of(Subscription.current(), each.id).count(agent.id, [Spend(9000, 4000, 500, None)])

    document = DocumentIndex([PASSAGE * 4] * 260, has_pages=True)
    attachment = Attachment(
        org_id=member.org_id, conversation=report.conversation, name="a.pdf", is_whole=True
    )
    attachment.save_with(document)
    page = FetchedPage("https://a.example/", "a.example", "A", document, ("a.example",), timezone.now())
    return {
        "table": table.id,
        "table_chat": table.conversation_id,
        "report_chat": report.conversation_id,
        "report_reply": result.id,
        "watch": watch.id,
        "snapshot": snapshots.keep(result, page)["id"],
        "attachment": attachment.id,
    }


def _study(member: Member, agent: Agent, kind: str, size: int) -> tuple[Study, Reply]:
    chat = Conversation.objects.create(org_id=member.org_id, owner=member, title=kind)
    result = _reply(chat, agent, "study", size, [])
    study = Study.objects.create(
        **{
            "org_id": member.org_id,
            "owner": member,
            "conversation": chat,
            "agent": agent,
            "time_zone": "UTC",
        },
        **{"message": result.message, "kind": kind, "status": "done", "started_at": timezone.now()},
        items=[f"Vendor {n}" for n in range(size)],
        columns=COLUMNS if kind == "table" else [],
    )
    cells = [{"value": value, "problem": "", "is_cited": True} for value in VALUES]
    for number in range(size + 1):
        answer = _reply(chat, agent, "step", 1, [{"tool": "fill_row", "cells": cells}]) if number else result
        replies = {"message": answer.message, "reply": answer, "answer": answer}
        study.steps.create(
            org_id=member.org_id, role="item" if number else "result", number=number, status="done", **replies
        )
    return study, result


def _reply(chat: Conversation, agent: Agent, kind: str, rows: int, activity: list[dict[str, Any]]) -> Reply:
    draft = Draft(Feed(), Gate())
    for n in range(rows):
        draft.sources.show(
            Source(f"https://v{n}.example/", f"v{n}.example", f"Vendor {n}", passages=[PASSAGE])
        )
    lines = [[f"Vendor {n}", *(f"{value} [cite:{n + 1}]" for value in VALUES)] for n in range(rows)]
    draft.write(markdown_table(["", *COLUMNS], lines))
    message = Message.objects.create(
        org_id=chat.org_id, conversation=chat, author=chat.owner, kind=kind, text="Compare"
    )
    fields = draft.finish() | {
        "activity": [{"status": "succeeded", **each} for each in activity],
        "status": "done",
    }
    return Reply.objects.create(
        org_id=chat.org_id, message=message, agent=agent, handle=agent.handle, **fields
    )
