"""A table's row: one step, which hands in its cells through `fill_row`."""

import re
from dataclasses import dataclass, field
from functools import partial

from agents.llm.base import Json, UserTurn
from agents.llm.errors import Cause, ModelError
from agents.llm.reports import written_arguments
from conversations.claims.check import Claim
from conversations.claims.passage import closest_excerpt
from conversations.claims.source import Comparison
from conversations.engine.answer import show_or_hold, show_whole
from conversations.engine.context import AgentRun, ToolError
from conversations.engine.evidence import indexed
from conversations.engine.gate import Effect
from conversations.engine.loop import final_answer
from conversations.engine.reply_input import ReplyInput
from conversations.engine.sources import Source
from conversations.engine.tools.base import Arguments, Tool, schema, text
from conversations.engine.toolset import prepare_tools
from conversations.engine.transcript import Transcript
from conversations.engine.verify import verify
from core.text import one_line, shorten
from core.threads import compute
from documents.statements import statements
from research.models import Study
from research.writing.cells import MAX_VALUE, FilledCell, checked_cell
from research.writing.findings import as_text, without_markers
from research.writing.row_names import RowNames
from research.writing.table import cell_text, markdown_table

INSTRUCTIONS = (
    "You are filling in one row of a comparison table, and nobody can answer questions from you. Use only "
    "sources about this very row: results often show others with similar names. Open the pages that matter, "
    "and use `find` in long ones. Never guess, convert or work out a value: leave it empty if no source "
    "states it. {how} Write nothing else.\n\nFor context, the table answers this:\n"
)
BY_TOOL = "Then call fill_row, with every column."
BY_TEXT = (
    'Then answer with JSON: {"cells": [{"column": "...", "value": "...", "source": 1, "quote": "the '
    "source's exact words\"}]}."
)
REMINDER = "Call fill_row now, with what you have found."
UNNAMED = "None of its sources names this row. It may not exist, or go by another name."
_NO_DISPUTE = re.compile(r"(?i)\W*(?:no|none|null|false|n/?a|0|no dispute|none found)?\W*")
_CELL = schema(
    {
        "column": text("The column, as it is written."),
        "value": text("A few words, with figures and units as the source has them. Empty if not found."),
        "source": {"type": "integer", "description": "The source's number. 0 if not found."},
        "quote": text("One sentence or table row of that source, word for word, with the value's figures."),
    },
    dispute=text("Only if another source gives a different value: which, and what it says."),
)


def message_for(study: Study, row: str) -> str:
    return "\n".join([f"Row: {row}", "", "Columns:", *(f"- {column}" for column in study.columns)])


@dataclass(slots=True)
class RowWriter:
    study: Study
    row: str
    cells: dict[str, FilledCell] = field(default_factory=dict)

    async def write(self, run: AgentRun, transcript: Transcript, loaded: ReplyInput) -> None:
        await (self._ask_model if run.has_model else self._quote)(run, transcript)
        cells = [self.cells.get(column, FilledCell()) for column in self.study.columns]
        used = list({each.source.number: each.source for each in cells if each.source}.values())
        sources = used or run.draft.sources.shown
        is_named = await compute(run.message.org_id, sum(map(_size, sources)), self._is_named_in, sources)
        stored = [{"value": c.value, "problem": c.problem, "is_cited": bool(c.source)} for c in cells]
        label = f"Filled in {sum(bool(cell.value) for cell in cells)} of {len(cells)} cells"
        run.draft.step("fill_row", "").end(
            "succeeded", label, cells=stored, remark="" if is_named else UNNAMED
        )

        values = [cell_text(cell.value, cell.source.number if cell.source else None) for cell in cells]
        rows = [[as_text(column), value] for column, value in zip(self.study.columns, values, strict=True)]
        table = markdown_table(["", as_text(self.row)], rows)
        run.draft.find_claims = partial(_claims, [cell for cell in cells if cell.source])
        if run.agent.hold_unsupported:
            await show_or_hold(run, table, await verify(run, transcript, table))
        else:
            await show_whole(run, table)

    async def _ask_model(self, run: AgentRun, transcript: Transcript) -> None:
        calls_tools = run.profile.endpoint.calls_tools
        instructions = INSTRUCTIONS.format(how=BY_TOOL if calls_tools else BY_TEXT)
        transcript.system += f"\n\n{instructions}{self.study.message.text}"
        parameters = schema({"cells": {"type": "array", "items": _CELL}})
        tool = Tool(
            "fill_row", "Fill in the row. Each cell is checked.", parameters, self._fill_row, Effect.READS
        )
        tools = await prepare_tools(run, transcript, more=[tool])
        answer = await final_answer(run, transcript, tools)
        if not self.cells:
            await self._fill(run, written_arguments(answer))
        if not self.cells and calls_tools:
            await final_answer(run, transcript.followed_by(answer, REMINDER), tools, max_steps=2)
        if not self.cells:
            raise ModelError(Cause.OTHER, "The model did not fill in the row.")

    async def _fill_row(self, run: AgentRun, arguments: Arguments) -> Json:
        if not await self._fill(run, arguments.values):
            columns = "; ".join(self.study.columns)
            raise ToolError("invalid_arguments", f"`cells` is a list of objects. The columns are: {columns}")
        problems = {column: cell.problem for column, cell in self.cells.items() if cell.problem}
        problems |= {column: "It is missing." for column in self.study.columns if column not in self.cells}
        run.is_finished = not problems
        return {"doubtful": problems, "next": "Call fill_row again with any that you can mend, or say Done."}

    async def _fill(self, run: AgentRun, arguments: Json) -> bool:
        """False if it fills no cell."""
        columns = {column.casefold(): column for column in self.study.columns}
        listed = arguments.get("cells")
        given = {
            column: Arguments(cell)
            for cell in (listed if isinstance(listed, list) else ())
            if isinstance(cell, dict) and (column := columns.get(_text(Arguments(cell), "column").casefold()))
        }
        names = RowNames(self.row, self.study.items)
        for column, cell in given.items():
            number = re.search(r"\b[0-9]{1,3}\b", _text(cell, "source")[:12])  # Also as "[cite:1]".
            source = run.draft.sources.numbered(int(number[0])) if number else None
            value, dispute = (
                shorten(without_markers(_text(cell, name)), MAX_VALUE) for name in ("value", "dispute")
            )
            dispute = "" if _NO_DISPUTE.fullmatch(dispute) else dispute
            check = partial(checked_cell, names, value, source, _text(cell, "quote"), dispute)
            self.cells[column] = await compute(run.message.org_id, _size(source), check)
        return bool(given)

    async def _quote(self, run: AgentRun, transcript: Transcript) -> None:
        """With no model: one search for the row, and for each column the sentence that has its words."""
        transcript.question = [UserTurn(self.row)]
        await final_answer(run, transcript, await prepare_tools(run, transcript))
        names = RowNames(self.row, self.study.items)
        sources = [each for each in run.draft.sources.shown if names.is_named_in(f"{each.title} {each.url}")]
        for column in self.study.columns:
            comparison = Comparison(column, [indexed(source) for source in sources])
            if (excerpt := closest_excerpt(comparison)).source is not None:
                value = shorten(without_markers(excerpt.text), MAX_VALUE)
                self.cells[column] = checked_cell(names, value, sources[excerpt.source], excerpt.text, "")

    def _is_named_in(self, sources: list[Source]) -> bool:
        names = RowNames(self.row, self.study.items)
        return any(
            names.is_named_in(text) for each in sources for text in (each.title, each.url, *each.passages)
        )


def _text(arguments: Arguments, name: str) -> str:
    """Models send numbers and lists where text is asked for."""
    value = arguments.values.get(name)
    if isinstance(value, list):
        value = ", ".join(map(str, value))
    return "" if value is None else one_line(str(value)[:2000])


def _size(source: Source | None) -> int:
    return sum(map(len, source.passages)) // 4 if source else 0


def _claims(cells: list[FilledCell], table: str, cited: list[Source]) -> list[Claim]:
    if not table:  # It is held.
        return []
    marked = [each for each in statements(table, len(cited)) if each.markers]
    sources = [indexed(source) for source in cited]
    pairs = zip(cells, marked, strict=True)
    return [cell.as_claim(each, sources[each.markers[0][0] - 1]) for cell, each in pairs]
