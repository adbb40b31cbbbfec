"""A table as a workbook. Every cell is written as text, so none is ever a formula."""

from io import BytesIO
from typing import Any

from xlsxwriter import Workbook

from research.models import Step
from research.progress import NOT_FOUND, Cell, Progress, Row

SOURCE_COLUMNS = {
    "Row": 24,
    "Column": 22,
    "Value": 28,
    "Support": 20,
    "Doubt": 30,
    "Quotation": 60,
    "Source": 32,
    "Page": 6,
    "Address": 44,
    "Read at": 26,
    "SHA-256 of the page as read": 30,
}
_TEXT = {"text_wrap": True, "valign": "top", "num_format": "@"}
_STYLES: dict[str, dict[str, Any]] = {
    "heading": {"bold": True, "bg_color": "#EEF1F0", "bottom": 1},
    "name": {"bold": True},
    "found": {},
    # Said in words too, for print and for the colour-blind. The value itself stays as it is.
    "doubtful": {"bg_color": "#FDF3DC", "num_format": '@" (doubtful)"'},
    "not_found": {"italic": True, "font_color": "#58625F"},
}

Line = list[tuple[str, str]]


def as_excel(progress: Progress) -> bytes:
    columns, file = progress.study.columns, BytesIO()
    rows = [_row(row, len(columns)) for row in progress.rows]
    remarks = {"Remarks": 44} if any(len(row) > len(columns) + 1 for row in rows) else {}
    with Workbook(file, {"in_memory": True}) as book:
        _add_sheet(book, "Table", [("Name", 26), *((each, 28) for each in columns), *remarks.items()], rows)
        sources = [_source(cell) for cell in progress.cells if cell.value]
        _add_sheet(book, "Sources", list(SOURCE_COLUMNS.items()), sources)
    return file.getvalue()


def _row(row: Row, width: int) -> Line:
    cells = [(cell.value or NOT_FOUND, cell.support) for cell in row.cells] or [("", "found")] * width
    unfinished = "" if row.step.status == Step.Status.DONE else f"Not finished. {row.step.problem}"
    remark = f"{unfinished} {row.warning}".strip()
    return [(row.step.label, "name"), *cells, *([(remark, "found")] if remark else [])]


def _support(cell: Cell) -> str:
    if cell.support == "doubtful":
        return "Doubtful"
    return "Found and confirmed" if cell.verdict == "full" else "Found; only figures checked"


def _source(cell: Cell) -> Line:
    source = cell.source or {}
    snapshot = source.get("snapshot") or {}
    texts = [
        *(cell.row, cell.column, cell.value, _support(cell), cell.reason, cell.quote),
        *(source.get("title"), cell.page, cell.url, snapshot.get("read_at"), snapshot.get("sha256")),
    ]
    return [(str(text or ""), "found") for text in texts]


def _add_sheet(book: Workbook, name: str, columns: list[tuple[str, int]], lines: list[Line]) -> None:
    sheet = book.add_worksheet(name)
    styles = {name: book.add_format(_TEXT | style) for name, style in _STYLES.items()}
    for place, (_, width) in enumerate(columns):
        sheet.set_column(place, place, width)
    for number, line in enumerate([[(heading, "heading") for heading, _ in columns], *lines]):
        for place, (text, style) in enumerate(line):
            write = sheet.write_string if text else sheet.write_blank
            write(number, place, text, styles[style])
    sheet.freeze_panes(1, 1)
    sheet.autofilter(0, 0, len(lines), len(columns) - 1)
    sheet.ignore_errors({"number_stored_as_text": "A1:Z1000"})
