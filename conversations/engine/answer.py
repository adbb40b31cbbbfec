"""Writes one reply into its draft."""

import asyncio
import re
from contextlib import aclosing
from functools import partial

from agents.llm.errors import Cause, ModelError
from agents.models import MAX_SEARCHES
from agents.own_model.choice import subscription_with_model
from billing.tokens import Budget
from conversations.engine import prompt, reply_input
from conversations.engine.context import AgentRun, MessageContext, ReplyContext
from conversations.engine.draft import Draft
from conversations.engine.gate import Exposure
from conversations.engine.loop import run_steps
from conversations.engine.tools.base import Tool
from conversations.engine.toolset import prepare_tools
from conversations.engine.transcript import Transcript
from conversations.engine.verify import CHECK_FAILED, verified_answer
from conversations.mentions import MENTION
from conversations.models import Conversation, Reply
from core.addresses import addresses_in
from core.threads import compute, in_org
from websearch.notices import Notice

# A reply's time limit is this plus its model endpoint's timeout.
WORKING_SECONDS = 600
NOT_CHECKED = "This reply is held, because it could not be checked against its sources."


async def answer(context: MessageContext, reply: Reply, draft: Draft, *, is_first: bool) -> None:
    """Raises ModelError if the reply fails, and BudgetSpent if it may not begin."""
    assignment = context.assignment
    loaded, draft.meter.budget = await in_org(context.org_id, _load, context, reply, is_first)
    draft.meter.agent_id, draft.models = reply.agent_id, loaded.profile.models
    if assignment:
        user_texts = list(assignment.typed)
    elif off := loaded.profile.search_off:
        draft.notice(off)
        draft.write(off.detail)
        return
    else:
        user_texts = [each.message.text for each in loaded.exchanges if not each.message.is_report]
        user_texts += [message["content"] for message in context.client_history if message["role"] == "user"]

    shared = ReplyContext(reply.id, loaded.conversation, draft, user_texts, loaded.attachments)
    run = AgentRun(context, shared, loaded.profile, _subject(loaded.exchanges[-1].message.text))
    size = loaded.size + sum(len(message["content"]) for message in context.client_history)
    transcript = await compute(context.org_id, size, _read_history, run, loaded)
    context.gate.saw(loaded.exposure, (source.site for source in draft.sources.shown))
    for text in loaded.read_removed_files:
        context.confidential.add(text)
    if context.client_history:
        context.gate.saw(Exposure.DERIVED)
    context.searches_left = min(context.searches_left, MAX_SEARCHES - loaded.searches_made)
    seconds = WORKING_SECONDS + run.profile.endpoint.timeout_seconds
    try:
        async with asyncio.timeout(seconds):
            if assignment:
                await assignment.write(run, transcript, loaded)
            else:
                await write_answer(run, transcript, await prepare_tools(run, transcript, loaded.last_quoted))
    except TimeoutError:
        raise ModelError(Cause.OTHER, f"The reply took more than {seconds // 60} minutes.") from None
    if not (draft.text or draft.held):
        raise ModelError(Cause.OTHER, "The model gave no answer.")


def _load(context: MessageContext, reply: Reply, is_first: bool) -> tuple[reply_input.ReplyInput, Budget]:
    subscription = subscription_with_model()
    if assignment := context.assignment:
        loaded, calls_model = (
            reply_input.load_alone(reply, subscription, assignment.draws_on),
            assignment.calls_model,
        )
    else:
        loaded = reply_input.load(reply, subscription, is_first=is_first)
        calls_model = not loaded.profile.search_off
    budget = Budget.of(subscription, context.asker.id if context.asker else None)
    if calls_model and loaded.profile.models.spends_budget:
        budget.require_some_left()
    return loaded, budget


def _subject(message: str) -> str:
    """The words that passages are ranked by. In writing without spaces, they may be glued to an address."""
    return re.sub(rf"{MENTION}|(?i:https?://)[!-~]+", " ", message)


def _read_history(run: AgentRun, loaded: reply_input.ReplyInput) -> Transcript:
    rules, sources = loaded.rules & run.rules, run.draft.sources
    sources.addresses |= {each.url for each in addresses_in(run.reply.user_texts) if rules.allows(each.host)}
    transcript = prompt.for_reply(loaded, sources, run.message.time_zone)
    if run.message.client_history:
        transcript.history = prompt.from_client(run.message.client_history)
    return transcript


async def write_answer(run: AgentRun, transcript: Transcript, tools: dict[str, Tool]) -> None:
    if run.agent.hold_unsupported:
        await show_or_hold(run, *await verified_answer(run, transcript, tools))
        return
    async with aclosing(run_steps(run, transcript, tools)) as parts:
        async for part in parts:
            await _show(run, part if isinstance(part, str) else None)


async def _show(run: AgentRun, text: str | None) -> None:
    """None ends the part."""
    draft = run.draft
    work = draft.end_part if text is None else partial(draft.write, text)
    await compute(run.message.org_id, draft.cost_of_writing(text or ""), work)


async def show_whole(run: AgentRun, text: str) -> None:
    await _show(run, text)
    await _show(run, None)


async def show_or_hold(run: AgentRun, text: str, checked: Draft) -> None:
    if checked.problems:
        run.draft.held = checked
        why = NOT_CHECKED if checked.problems == [CHECK_FAILED] else Notice.of("held").detail
        run.draft.notice(Notice("held", f"{why} {_who_reviews(run.reply.conversation)}"))
    else:
        await show_whole(run, text)
        run.draft.claims, run.draft.check_status = checked.claims, checked.check_status


def _who_reviews(conversation: Conversation) -> str:
    if conversation.temporary:
        return "Nobody else reads this chat, so it cannot be released. Try asking in another way."
    who = "author or a project admin" if conversation.project_id else "author"
    return f"The agent's {who} can read it and release it."
