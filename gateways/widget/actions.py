"""Setting a widget up, and what its visitors can do."""

import re
from contextlib import suppress
from functools import partial
from ipaddress import ip_network
from typing import Any
from urllib.parse import urlsplit
from uuid import UUID

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.utils.crypto import salted_hmac
from rest_framework.exceptions import Throttled

from agents.access import require_editable
from agents.models import Agent
from billing import tallies
from billing.allowance import DailyLimit
from billing.models import Subscription, Tally
from conversations import actions
from conversations.engine.context import MessageContext, Visitor
from conversations.models import Channel, Conversation, Message, Reply
from core.addresses import parse_address, with_scheme
from gateways.models import Widget
from orgs.access import Access, announce_change
from orgs.actions import lock_organization
from orgs.audit import record_change
from orgs.models import Member
from websearch.sites import split_sites

MAX_ORIGINS = 50
MAX_MESSAGE = 4000


def find_published(widget_id: UUID) -> Widget:
    published = Widget.objects.filter(published=True, agent__archived=False).select_related("agent")
    return get_object_or_404(published, id=widget_id)


def widget_of(agent: Agent) -> Widget:
    return Widget.objects.filter(agent=agent).first() or Widget(org_id=agent.org_id, agent=agent)


@transaction.atomic
def change_widget(*, actor: Member, agent: Agent, **fields: Any) -> Widget:
    require_editable(actor, agent)
    lock_organization(actor)
    widget = widget_of(agent)
    before = {name: getattr(widget, name) for name in fields}
    for name, value in fields.items():
        setattr(widget, name, value)
    widget.clean_fields()
    if widget.published and not widget.origins:
        raise ValidationError({"origins": "List the sites that may show the widget before you publish it."})
    widget.save()
    record_change(actor, "widget.changed", agent, before=before, after=fields)
    if not widget.published:
        announce_change(actor.org_id)
    return widget


def messages_this_month(agent: Agent) -> int:
    """How many messages visitors have sent to the agent."""
    keys = (str(agent.id), agent.handle)  # 0.1.0 counted by handle.
    return sum(tally.count for tally in tallies.top_counts(Tally.WIDGET) if tally.key in keys)


def valid_origins(typed: str) -> list[str]:
    origins: dict[str, None] = {}
    for entry in split_sites(typed):
        address = parse_address(with_scheme(entry))
        parts = urlsplit(address.url if address else "")
        # Origins go into the CSP header, where anything but a plain host could inject directives.
        if not re.fullmatch(r"[a-z0-9.-]+(:[0-9]+)?", parts.netloc):
            raise ValidationError(
                f"Not a site's address: {entry[:100]}. Write it like https://www.example.com."
            )
        origins[f"{parts.scheme}://{parts.netloc}"] = None
    if len(origins) > MAX_ORIGINS:
        raise ValidationError(f"A widget can be on {MAX_ORIGINS} sites.")
    return list(origins)


def valid_contact(typed: str) -> str:
    if "@" in typed and "://" not in typed:
        validate_email(typed.removeprefix("mailto:"))
        return f"mailto:{typed.removeprefix('mailto:')}"
    address = parse_address(with_scheme(typed))
    if typed and not (address and "." in address.host):
        raise ValidationError("Give a web address or an e-mail address.")
    return address.url if typed and address else ""


def send_visitor_message(
    widget: Widget, conversation: Conversation | None, text: str, *, address: str, temporary: bool
) -> Reply:
    """Raises Throttled at the daily message limit of the visitor or of the whole widget."""
    text = actions.valid_text(text, limit=MAX_MESSAGE)
    searches = widget.daily_searches
    if searches is None:
        searches = max(Subscription.current().allowance // 100, 1)
    visitor = Visitor(frozenset(widget.tools), DailyLimit(str(widget.id), searches))
    context = MessageContext(widget.org_id, None, searches_left=widget.searches_a_reply, visitor=visitor)
    context.access = Access(widget.org_id, partial(find_published, widget.id))

    def new_message() -> Message:
        _count_message(widget, address)
        chat = conversation or Conversation.objects.create(
            org_id=widget.org_id, channel=Channel.WIDGET, agent=widget.agent, temporary=temporary
        )
        return Message(org_id=widget.org_id, conversation=chat, text=text)

    _, [reply] = actions.start_replies(context, [widget.agent], new_message)
    return reply


def _count_message(widget: Widget, address: str) -> None:
    limits = {str(widget.id): widget.daily_messages, _visitor_key(widget, address): widget.visitor_messages}
    for key, limit in limits.items():
        if not tallies.count_within_daily_limit(widget.org_id, f"messages {key}", limit):
            raise Throttled
    tallies.add(widget.org_id, [(Tally.WIDGET, str(widget.agent_id), 1)])


def _visitor_key(widget: Widget, address: str) -> str:
    """A daily hash of the IP address, which is not stored. A limit per chat would be easy to evade."""
    if ":" in address and "." not in address:
        with suppress(ValueError):
            address = str(ip_network((address, 64), strict=False))  # One household has a whole /64.
    salt = f"visitor {widget.id} {timezone.now().date()}"
    return salted_hmac(salt, address, algorithm="sha256").hexdigest()[:24]
