"""Chooses an agent's tools, and defines `ask_agent`, the tool that calls a helper agent."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, zip_longest

from agents.llm.base import Json, definition_size
from agents.llm.errors import ModelError
from agents.models import Agent, Skill
from conversations.engine import prompt, reply_input
from conversations.engine.context import AgentRun, ToolError, Visitor
from conversations.engine.gate import Effect
from conversations.engine.loop import final_answer
from conversations.engine.tools import attachments, integrations
from conversations.engine.tools.base import Arguments, Tool, schema, text
from conversations.engine.tools.fetch import WEB_FETCH
from conversations.engine.tools.file_search import SEARCH_FILES
from conversations.engine.tools.files import FILE_TOOLS
from conversations.engine.tools.knowledge import SEARCH_KNOWLEDGE, look_up
from conversations.engine.tools.search import WEB_SEARCH
from conversations.engine.transcript import CUT, Transcript
from conversations.engine.verify import verified_answer
from core.threads import compute, in_org

# OpenAI refuses a request with more.
MAX_TOOLS = 128
MAX_DEPTH = 2
MAX_HELPER_CALLS = 10
MAX_ANSWER = 20_000


async def prepare_tools(
    run: AgentRun, transcript: Transcript, quoted: Sequence[str] = (), *, more: Sequence[Tool] = ()
) -> dict[str, Tool]:
    """Adds the agent's tools, its best knowledge and the attachments to the transcript.

    `quoted` is what the last reply cited of that knowledge.
    """
    tools = [*_own_tools(run), *more]
    if not run.message.assignment:
        tools += _integration_tools(run, count=MAX_TOOLS - len(tools), size=transcript.budget // 2)
    if run.profile.has_knowledge:
        transcript.knowledge = await look_up(run, run.question, quoted)
    return await offer_tools(run, transcript, tools)


async def offer_tools(run: AgentRun, transcript: Transcript, tools: Sequence[Tool]) -> dict[str, Tool]:
    """Adds these tools and the attachments."""
    by_name = {tool.name: tool for tool in tools}
    transcript.tools = [tool.definition for tool in by_name.values()]
    await attachments.add_to_transcript(run, transcript)
    await compute(run.message.org_id, transcript.cost_of_fitting(), transcript.prompt)
    return by_name


def _own_tools(run: AgentRun) -> list[Tool]:
    skills, tools = run.agent.skills, []
    if Skill.WEB_SEARCH in skills:
        tools.append(WEB_SEARCH)
    if Skill.WEB_FETCH in skills:
        tools.append(WEB_FETCH)
    if run.profile.has_knowledge:
        tools.append(SEARCH_KNOWLEDGE)
    if run.reply.attachments:
        tools.append(attachments.READ_ATTACHMENT)
    if Skill.FILES in skills and run.reply.conversation.project_id and not run.message.assignment:
        tools += [SEARCH_FILES, *FILE_TOOLS]
    if helpers := _helpers(run):
        tools.append(_ask_agent_tool(helpers))
    return tools


def _integration_tools(run: AgentRun, *, count: int, size: int) -> list[Tool]:
    """As many tools as fit, taken round-robin so that a large integration cannot crowd out the others."""
    visitor = run.message.visitor
    lists = [_allowed_for(visitor, integrations.tools_of(each)) for each in run.profile.integrations]
    kept, left_out = set[str](), []
    for tool in filter(None, chain.from_iterable(zip_longest(*lists))):
        if len(kept) < count and (needed := definition_size(tool.definition)) <= size:
            kept.add(tool.name)
            size -= needed
        else:
            left_out.append(tool.name)
    if left_out:
        reason = f"An agent can have {MAX_TOOLS} tools, in half of its model's context."
        run.report_omitted_tools(left_out, reason)
    return [tool for tool in chain.from_iterable(lists) if tool.name in kept]


def _allowed_for(visitor: Visitor | None, tools: list[Tool]) -> list[Tool]:
    """A visitor gets only the published tools, and without `hold`, as nobody could approve the call."""
    return [replace(tool, hold=None) for tool in tools if tool.name in visitor.tools] if visitor else tools


def _helpers(run: AgentRun) -> dict[str, Agent]:
    call_chain = [each.agent for each in run.chain()]
    if len(call_chain) > MAX_DEPTH:
        return {}
    return {helper.handle: helper for helper in run.profile.helpers if helper not in call_chain}


def _ask_agent_tool(helpers: dict[str, Agent]) -> Tool:
    names = ", ".join(f"{handle} ({helper.name})" for handle, helper in helpers.items())
    return Tool(
        "ask_agent",
        f"Ask another agent, which sees only your question. You can ask: {names}.",
        schema(
            {
                "handle": {"type": "string", "enum": list(helpers)},
                "question": text("With all that it needs to know."),
            }
        ),
        ask_agent,
        Effect.ASKS_AGENT,
    )


async def ask_agent(run: AgentRun, arguments: Arguments) -> Json:
    helper = _helpers(run).get(arguments.text("handle").removeprefix("@").lower())
    question = arguments.text("question")
    if helper is None:
        raise ToolError("unknown_agent", "That agent is not one that you can ask.")
    run.message.helper_calls += 1
    if run.message.helper_calls > MAX_HELPER_CALLS:
        raise ToolError("helper_limit", f"Agents can be asked {MAX_HELPER_CALLS} times for one message.")

    sources = run.draft.sources
    known = len(sources.shown)
    with run.draft.step("ask_agent", f"Asking {helper}") as step:
        profile = await in_org(run.message.org_id, reply_input.profile_of, helper, run.profile.models)
        if profile.search_off:
            raise run.refusal(profile.search_off)
        answer = await _answer_of(AgentRun(run.message, run.reply, profile, question, caller=run))
        step.end("succeeded", f"Asked {helper}")
    # The helper shares this reply's source list, so its citation numbers are valid for the caller too.
    found = [{"number": number, "title": s.title, "url": s.url} for number, s in enumerate(sources.shown, 1)]
    return {
        "answer": answer if len(answer) <= MAX_ANSWER else answer[:MAX_ANSWER] + CUT,
        "sources": found[known:],
    }


async def _answer_of(run: AgentRun) -> str:
    transcript = prompt.for_question(run.profile, run.question, run.message.time_zone)
    tools = await prepare_tools(run, transcript)
    try:
        if not run.agent.hold_unsupported:
            return await final_answer(run, transcript, tools)
        answer, checked = await verified_answer(run, transcript, tools)
    except ModelError as error:
        raise ToolError("model_error", str(error)) from None
    if checked.problems:
        raise ToolError("held", f"{run.agent} found no answer that its sources support.")
    return answer
