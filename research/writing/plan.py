"""Drafts a plan, from the question and its attachments alone."""

import re

from agents.llm.base import Json
from agents.llm.errors import Cause, ModelError
from agents.llm.reports import how_to_answer, written_arguments
from conversations.engine import prompt
from conversations.engine.answer import show_whole
from conversations.engine.context import AgentRun, ToolError
from conversations.engine.gate import Effect
from conversations.engine.loop import final_answer
from conversations.engine.reply_input import ReplyInput
from conversations.engine.tools.attachments import READ_ATTACHMENT
from conversations.engine.tools.base import Arguments, Tool, schema, texts
from conversations.engine.toolset import offer_tools
from conversations.engine.transcript import Transcript
from core.text import shorten
from documents.sentences import split_sentences
from research.plans import LONGEST, Plan, tidied

MAX_MODEL_CALLS = 6
INSTRUCTIONS = (
    "Right now you only plan a {kind} that will answer the message. You cannot search yet, and the person "
    "will edit your plan before anything runs. Write it in the message's language, with no citations. "
    "Copy no confidential detail from an attached file into it."
)
DESCRIPTIONS = {
    "steps": "Up to {most} questions, and only as many as the message needs. A separate researcher answers "
    "each at the same time as the others, so it must name its subject and not depend on another's answer. "
    "Leave out summing up: that is done afterwards.",
    "rows": "Up to {most} things to compare, by name. Take those that the message or its files name. Only if "
    "they name none, propose some that you are sure exist.",
    "columns": "Up to {most} short headings, each one fact that a source would state about a row, such as "
    "“Price per user a month”. No column for the row's name, sources or notes.",
}
_LIST_ITEM = re.compile(r"^\s*(?:[-*•]|\d+[.)])\s+(.+)", re.M)


async def draft_plan(
    kind: str, wanted: dict[str, int], given: Plan, run: AgentRun, transcript: Transcript, loaded: ReplyInput
) -> None:
    """`wanted` has the limit of each list that is missing, and `given` the lists that the person wrote."""
    if run.has_model:
        lists = await _ask_model(kind, wanted, given, run, transcript)
    else:
        lists = _from_punctuation(run.question.strip())
    plan = {
        name: [shorten(text, LONGEST[name]) for text in tidied(lists.texts(name))[:most]]
        for name, most in wanted.items()
    }
    run.draft.step("write_plan", "").end("succeeded", "Drafted a plan", plan=plan)
    await show_whole(run, "The plan is drafted.")


async def _ask_model(
    kind: str, wanted: dict[str, int], given: Plan, run: AgentRun, transcript: Transcript
) -> Arguments:
    handed_in: Json = {}

    async def write_plan(run: AgentRun, arguments: Arguments) -> Json:
        if missing := [name for name in wanted if not tidied(arguments.texts(name))]:
            raise ToolError("invalid_arguments", f"`{missing[0]}` is required, as a list of texts.")
        handed_in.update(arguments.values)
        run.is_finished = True
        return {}

    described = {name: DESCRIPTIONS[name].format(most=most) for name, most in wanted.items()}
    lists = schema({name: texts(f"The {name}.") for name in wanted})
    tool = Tool("write_plan", "Hand in the plan.", lists, write_plan, Effect.READS)
    example = "{" + ", ".join(f'"{name}": ["..."]' for name in wanted) + "}"
    parts = [
        prompt.instructions(run.profile, run.message.time_zone, has_tools=False),
        INSTRUCTIONS.format(kind=kind),
        *(f"{name}: {description}" for name, description in described.items()),
        *(f"The person has given the {name}: {'; '.join(each)}" for name, each in given.items() if each),
        how_to_answer(run.profile.endpoint, tool.name, example),
    ]
    transcript.system = "\n\n".join(parts)
    tools = await offer_tools(run, transcript, [tool, *([READ_ATTACHMENT] if run.reply.attachments else [])])
    text = await final_answer(run, transcript, tools, max_steps=MAX_MODEL_CALLS)
    plan = Arguments(handed_in or written_arguments(text) or {"steps": _LIST_ITEM.findall(text)})
    if not any(tidied(plan.texts(name)) for name in wanted):
        raise ModelError(Cause.OTHER, "The model drafted no plan.")
    return plan


def _from_punctuation(question: str) -> Arguments:
    """With no model: a step for each sentence, and a table from "Compare A, B and C: this, that"."""
    rows, _, columns = re.sub(r"(?i)^compare\s+|[.?]$", "", question).partition(":")
    return Arguments(
        {
            "steps": [line[a:b] for line in question.splitlines() for a, b in split_sentences(line)],
            "rows": re.split(r"[,;\n]| and ", rows),
            "columns": re.split(r"[,;\n]| and ", columns),
        }
    )
