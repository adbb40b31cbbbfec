"""anydoc's document model as plain text. Its own Markdown escapes characters and blanks merged cells."""

from itertools import groupby

import anydoc

from documents.formats import notation
from documents.formats.office_marks import STRUCK

_NUMBER_STYLES = {"lower_alpha": "a", "upper_alpha": "A", "lower_roman": "i", "upper_roman": "I"}


class TextWriter:
    def __init__(self, document: anydoc.Document, struck_copy: anydoc.Document | None = None) -> None:
        """`struck_copy` is the same workbook with a mark in place of each struck cell."""
        self.struck_tables = (
            each.table for each in (struck_copy.blocks if struck_copy else ()) if each.table
        )
        self.document = document
        self.note_numbers = {note.id: number for number, note in enumerate(document.notes, 1)}
        self.pictures = 0

    def text(self) -> str:
        notes = [
            f"[note {self.note_numbers[note.id]}] {self._blocks(note.blocks).strip()}"
            for note in self.document.notes
        ]
        return "\n\n".join([self._blocks(self.document.blocks, "\n\n"), *notes])

    def _blocks(self, blocks: list[anydoc.Block], separator: str = "\n") -> str:
        return separator.join(filter(str.strip, map(self._block, blocks)))

    def _block(self, block: anydoc.Block) -> str:
        match block.kind:
            case "heading":
                words = self._inlines(block.content or []).split()
                return " ".join(["#" * (block.level or 1), *words]) if words else ""
            case "list" if items := block.list:
                return self._list(items)
            case "table" if table := block.table:
                return self._table(table)
            case "block_quote":
                return self._blocks(block.blocks or [])
            case "math":
                return f"${block.text}$"
        return block.text or self._inlines(block.content or [])

    def _list(self, items: anydoc.List) -> str:
        lines = []
        for number, item in enumerate(items.items, items.start):
            label = notation.list_number(number, _NUMBER_STYLES.get(items.marker, "1"))
            label = item.marker_label or ("-" if items.marker == "bullet" else label)
            # Headings and tables must start their lines.
            is_prose = all(block.kind in ("paragraph", "list") for block in item.blocks)
            text = self._blocks(item.blocks)
            lines.append(f"{label} " + (text.replace("\n", "\n  ") if is_prose else text))
        return "\n".join(lines)

    def _table(self, table: anydoc.Table) -> str:
        grid, struck = table.grid, _marked_cells(next(self.struck_tables, None))
        is_layout = table.kind == "layout" or all(len(row) == 1 for row in grid)
        rows: list[list[str]] = []
        for row, slots in enumerate(grid):
            rows.append([])
            for column, slot in enumerate(slots):
                if cell := slot.cell:
                    text = self._blocks(cell.blocks)
                    rows[-1].append(notation.struck(text) if (row, column) in struck else text)
                elif is_layout:
                    rows[-1].append("")
                else:
                    merged = rows[slot.origin_row or 0][slot.origin_col or 0]
                    rows[-1].append(merged if len(merged) <= notation.MAX_REPEATED else "")
        if is_layout:
            return "\n".join(text for row in rows for text in row if text.strip())
        return notation.table(rows, table.header_rows)

    def _inlines(self, inlines: list[anydoc.Inline]) -> str:
        text = ""
        for is_struck, run in groupby(inlines, lambda inline: bool(inline.style and inline.style.strike)):
            words = "".join(map(self._inline, run))
            text += notation.struck(words) if is_struck else words
        return text

    def _inline(self, inline: anydoc.Inline) -> str:
        match inline.kind:
            case "link":
                return self._inlines(inline.content or [])
            case "image":
                self.pictures += 1
                return notation.picture(inline.alt or "")
            case "note_ref" if number := self.note_numbers.get(inline.note_id or ""):
                return f"[note {number}]"
            case "line_break":
                return "\n"
            case "math":
                return f"${inline.text}$"
            case "checkbox":
                return notation.checkbox(bool(inline.checked))
        return inline.text or ""


def _marked_cells(table: anydoc.Table | None) -> set[tuple[int, int]]:
    return {
        (row, column)
        for row, slots in enumerate(table.grid if table else ())
        for column, slot in enumerate(slots)
        for block in (slot.cell.blocks if slot.cell else ())
        if any(inline.text == STRUCK for inline in block.content or ())
    }
