"""A finished reply's second reading. It runs where the reply was written: its sources are only there."""

import asyncio
import logging
from dataclasses import asdict

from agents.llm.calls import UsageLog
from conversations.engine import store
from conversations.engine.draft import Draft
from conversations.engine.second_reader.judging import judge
from conversations.models import Check, Reply
from core.logs import describe_error
from core.threads import compute, in_org

log = logging.getLogger(__name__)

MAX_SECONDS = 600


async def check(reply: Reply, draft: Draft) -> None:
    """However it ends, the verdicts so far and the tokens are saved."""
    assert draft.models is not None
    calls, status = UsageLog(), Check.FAILED
    try:
        async with asyncio.timeout(MAX_SECONDS):
            endpoint = await in_org(reply.org_id, draft.models.check_endpoint)
            if await judge(reply.org_id, endpoint, calls, draft.claims):
                status = Check.DONE
    except Exception as error:
        log.error("A reply's second reading failed: %s", describe_error(error))
    finally:
        for call in calls.calls:
            draft.add_call(call)
        fields = await compute(reply.org_id, len(draft.text), draft.checked)
        fields |= {"check_status": status, "usage": asdict(draft.usage)}
        await in_org(reply.org_id, store.finish_check, reply.id, fields, draft.meter)
