import json
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from django import template
from django.db.models import QuerySet
from django.db.models.fields.json import KT
from django.db.models.functions import Left
from django.utils.safestring import SafeString, mark_safe

from conversations import access, review
from conversations.approvals import actions as approvals
from conversations.export.markdown import with_sources
from conversations.models import Approval, Attachment, Conversation, Reply
from conversations.summary import check_summary, noted_claims, recheck_summary, shown_claims
from core.addresses import typed_addresses
from documents import citing
from documents.typed_text import render_typed
from orgs import notifications
from orgs.models import Member
from projects.paths import suggested_name
from websearch.ages import age_as_date

register = template.Library()
register.filter(suggested_name)
register.filter(with_sources)
register.filter(noted_claims)
register.filter(check_summary)
register.filter(recheck_summary)

MAX_ORIGINS = 8


@register.filter
def with_links(text: str) -> SafeString:
    """A person's text, not rendered as Markdown, with its URLs as links."""
    return mark_safe(render_typed(text, typed_addresses([text])))


@register.simple_tag
def inbox_count(member: Member) -> int:
    to_decide = approvals.count_waiting(member) + review.waiting_for(member).count()
    return to_decide + notifications.unread(member).count()


@register.inclusion_tag("conversations/approvals.html")
def approvals_card(held: Sequence[Any], *, whole: bool = False) -> dict[str, Any]:
    """A change can be approved only where all of it is shown."""
    for each in held:
        each.shown_diff = each.diff if whole else each.diff_start
        each.is_too_long = not whole and len(each.shown_diff) >= access.MAX_INLINE_DIFF
    pending = [each for each in held if each.status == Approval.PENDING]
    return {
        "approvals": held,
        "pending": pending,
        "hosts": list(dict.fromkeys(host for each in held for host in each.hosts)),
        "all_shown": not any(each.is_too_long for each in pending),
    }


@register.simple_tag
def held_replies(member: Member) -> QuerySet[Reply]:
    summary = {"start": Left(KT("held__text"), 200), "problem": KT("held__problems__0")}
    return review.waiting_for(member).only("handle", "created_at").annotate(**summary)[:100]


@register.simple_tag
def may_review(member: Member, reply: Reply) -> bool:
    return review.waiting_for(member).filter(id=reply.id).exists()


@register.simple_tag
def attached_files(member: Member, conversation: Conversation | None) -> list[tuple[Attachment, bool]]:
    """Each with whether the member may remove it."""
    if not (conversation and conversation.has_attachments):
        return []
    may_manage = access.may_manage(member, conversation)
    return [(each, may_manage or each.added_by_id == member.id) for each in conversation.attached()]


@register.filter
def for_readers(sources: list[citing.StoredSource]) -> list[dict[str, Any]]:
    return [citing.for_readers(source) for source in sources]


@register.filter
def origins(cited: list[dict[str, Any]]) -> list[str]:
    return list(dict.fromkeys(source["origin"] for source in cited))[:MAX_ORIGINS]


@register.filter
def with_quotations(cited: list[dict[str, Any]], claims: list[dict[str, Any]]) -> list[tuple[Any, str]]:
    """Each source with its first quotation."""
    first = {claim["passage_source"]: claim["passage"] for claim in reversed(claims) if claim["passage"]}
    return [(source, first.get(source["number"]) or source.get("quotation", "")) for source in cited]


@register.filter
def for_previews(claims: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [
        {name: each.stored[name] for name in ("passage", "passage_source", "marks")}
        | {"state": each.state, "finding": each.finding, "now": each.stored.get("now")}
        for each in shown_claims(claims)
    ]


@register.filter
def as_of(age: str, then: datetime) -> str:
    return age_as_date(age, then.date())


@register.filter
def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
