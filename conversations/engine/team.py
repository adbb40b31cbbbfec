"""Which tools an agent is given, and the one among them that sets another agent to work."""

from contextlib import aclosing

from agents.llm.base import Json, ModelError
from agents.models import Agent, Skill
from conversations.engine import prompt, store
from conversations.engine.gate import Effect
from conversations.engine.loop import converse
from conversations.engine.run import Run
from conversations.engine.tools import integrations
from conversations.engine.tools.base import Arguments, Tool, ToolError, schema, text
from conversations.engine.tools.files import FILE_TOOLS
from conversations.engine.tools.web import WEB_SEARCH
from orgs.threads import in_org

MAX_DEPTH = 2
MAX_HELPER_CALLS = 10
MAX_ANSWER = 20_000


def tools_for(run: Run) -> dict[str, Tool]:
    skills, tools = run.agent.skills, []
    if Skill.WEB_SEARCH in skills:
        tools.append(WEB_SEARCH)
    if Skill.FILES in skills and run.work.conversation.project_id:
        tools += FILE_TOOLS
    if helpers := _helpers(run):
        tools.append(_ask_agent_tool(helpers))
    for integration in run.profile.integrations:
        tools += integrations.tools_of(integration)
    return {tool.name: tool for tool in tools}


def _helpers(run: Run) -> dict[str, Agent]:
    at_work = [each.agent for each in run.chain()]
    if len(at_work) > MAX_DEPTH:
        return {}
    return {helper.handle: helper for helper in run.profile.helpers if helper not in at_work}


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


async def ask_agent(run: Run, arguments: Arguments) -> Json:
    helper = _helpers(run).get(arguments.text("handle").removeprefix("@").lower())
    question = arguments.text("question")
    if helper is None:
        raise ToolError("unknown_agent", "That agent is not one that you can ask.")
    run.turn.helper_calls += 1
    if run.turn.helper_calls > MAX_HELPER_CALLS:
        raise ToolError("helper_limit", f"Agents can be asked {MAX_HELPER_CALLS} times for one message.")

    sources = run.draft.sources
    known = len(sources.shown)
    with run.draft.step("ask_agent", f"Asking {helper}") as step:
        profile = await in_org(run.turn.org_id, store.profile_of, helper)
        if profile.search_off:
            run.draft.notice(profile.search_off)
            raise ToolError(profile.search_off.code, profile.search_off.detail)
        answer = await _answer_of(Run(run.turn, run.work, profile, caller=run), question)
        step.end("succeeded", f"Asked {helper}")
    # The helper numbered its sources in this reply's own list, so its markers are the caller's too.
    found = [{"number": number, "title": s.title, "url": s.url} for number, s in enumerate(sources.shown, 1)]
    return {"answer": answer[:MAX_ANSWER], "sources": found[known:]}


async def _answer_of(run: Run, question: str) -> str:
    text = ""
    try:
        async with aclosing(converse(run, prompt.for_question(run.agent, question), tools_for(run))) as parts:
            async for part in parts:
                text += part if isinstance(part, str) else "\n\n"
    except ModelError as error:
        raise ToolError("model_error", str(error)) from None
    return text.strip()
