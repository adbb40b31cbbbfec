"""A table's result: its rows as one reply, put together without a model."""

from functools import partial

from conversations.claims.check import Claim
from conversations.claims.passage import Excerpt
from conversations.claims.source import Comparison
from conversations.engine.answer import show_whole
from conversations.engine.context import AgentRun
from conversations.engine.evidence import place_of
from conversations.engine.reply_input import ReplyInput
from conversations.engine.sources import Source
from conversations.engine.transcript import Transcript
from conversations.models import Check
from documents.claims import StoredClaim
from documents.statements import Statement, statements
from research.models import Step, Study
from research.progress import NOT_FOUND, Row
from research.writing.findings import as_text, not_finished, remarks, show_sources

QUOTED = "No model is set, so each cell quotes the closest passage."


def markdown_table(heading: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [heading, ["---"] * len(heading), *rows])


def cell_text(value: str, source: int | None) -> str:
    if not value:
        return NOT_FOUND
    return f"{as_text(value)} [cite:{source}]" if source else f"{as_text(value)} (doubtful: no source)"


async def write_table(
    study: Study, steps: list[Step], run: AgentRun, transcript: Transcript, loaded: ReplyInput
) -> None:
    rows, lines, claims = [Row(step) for step in steps], [], []
    for row in rows:
        numbers = show_sources(row.step.answer, loaded, run.draft.sources) if row.step.answer else {}
        values = []
        for cell in row.cells:
            number = numbers.get(cell.source["number"]) if cell.source else None
            # In words, for a follow-up's model and for wherever the text is pasted.
            remark = " (doubtful)" if number and cell.support == "doubtful" else ""
            values.append(cell_text(cell.value, number) + remark)
            if number and cell.claim:
                claims.append(cell.claim.stored)
                run.draft.sources.shown[number - 1].add_passage(cell.quote, place_of(cell.claim.stored))
        lines.append([as_text(row.step.label), *(values or [""] * len(study.columns))])

    parts = [
        "" if run.has_model else QUOTED,
        markdown_table(["", *map(as_text, study.columns)], lines),
        remarks("Warnings", [(row.step, row.warning) for row in rows if row.warning]),
        not_finished(steps),
    ]
    run.draft.find_claims = partial(_claims, claims)
    run.draft.needs_second_reader = False
    checks = {reply.check_status for reply in loaded.findings if reply.claims}
    run.draft.check_status = next((each for each in (Check.FAILED, Check.DONE) if each in checks), Check.OFF)
    await show_whole(run, "\n\n".join(filter(None, parts)))


def _claims(checked: list[StoredClaim], table: str, cited: list[Source]) -> list[Claim]:
    marked = [each for each in statements(table, len(cited)) if each.markers]
    return [_as_checked(statement, stored) for statement, stored in zip(marked, checked, strict=True)]


def _as_checked(statement: Statement, stored: StoredClaim) -> Claim:
    """Each cell keeps the verdict that it got in its row."""
    has_quotation = stored["passage_source"] is not None
    excerpt = Excerpt(stored["passage"], 0, stored["marks"], place_of(stored)) if has_quotation else Excerpt()
    doubt = stored["reason"] if stored["checked_by"] == "figures" else ""
    numbers = (statement.markers[0][0],)
    return Claim(
        statement, numbers, Comparison("", []), doubt, excerpt, stored["verdict"], keeps_excerpt=True
    )
