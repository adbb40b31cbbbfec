"""Writes one reply into its draft."""

import asyncio
from contextlib import aclosing
from uuid import UUID

from agents.llm.base import ModelError
from conversations.engine import prompt, store
from conversations.engine.draft import Draft
from conversations.engine.loop import converse
from conversations.engine.run import Run, Turn
from conversations.engine.sources import typed_addresses
from orgs.threads import in_org
from websearch.notices import Notice

MAX_SECONDS = 600


async def answer(turn: Turn, reply_id: UUID, draft: Draft) -> None:
    """Raises ModelError if the reply fails."""
    brief = await in_org(turn.org_id, store.load, reply_id)
    if brief.agent is None:
        raise ModelError("This agent has been deleted.")
    if brief.search_off:
        draft.notice(brief.search_off)
        draft.write(brief.search_off.detail)
        return

    draft.from_web = any(reply.from_web for exchange in brief.exchanges for reply in exchange.replies)
    draft.sources.addresses |= typed_addresses(exchange.message.text for exchange in brief.exchanges)
    transcript = prompt.transcript(
        brief.agent, brief.exchanges, draft.sources, brief.rules & brief.agent.rules
    )
    try:
        async with (
            asyncio.timeout(MAX_SECONDS),
            aclosing(converse(Run(turn, brief.agent, draft), transcript)) as parts,
        ):
            async for part in parts:
                if isinstance(part, str):
                    draft.write(part)
                    continue
                draft.end_part()
                if part.cut_short and not part.calls:
                    draft.notice(Notice("model_error", "The model's server cut this answer short."))
    except TimeoutError:
        raise ModelError(f"The reply took more than {MAX_SECONDS // 60} minutes.") from None
    if not draft.text:
        raise ModelError("The model gave no answer.")
