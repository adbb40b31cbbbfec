"""anydoc's document model as plain text. Its own Markdown escapes characters and blanks merged cells."""

from itertools import groupby

import anydoc

from documents.formats import notation

_NUMBER_STYLES = {"lower_alpha": "a", "upper_alpha": "A", "lower_roman": "i", "upper_roman": "I"}


class TextWriter:
    def __init__(self, document: anydoc.Document) -> None:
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
        grid = table.grid
        if table.kind == "layout" or all(len(row) == 1 for row in grid):
            return self._blocks(
                [block for row in grid for slot in row if slot.cell for block in slot.cell.blocks]
            )
        rows: list[list[str]] = []
        for slots in grid:
            rows.append([])
            for slot in slots:
                if cell := slot.cell:
                    rows[-1].append(self._blocks(cell.blocks))
                else:
                    merged = rows[slot.origin_row or 0][slot.origin_col or 0]
                    rows[-1].append(merged if len(merged) <= notation.MAX_REPEATED else "")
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
