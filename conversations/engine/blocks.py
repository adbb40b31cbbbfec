"""Where the blocks of a growing Markdown text end, so that each can be rendered once it is finished."""

import re

from documents.markdown import new_parser

_NEXT_BLOCK = re.compile(r"\n\n\S|\n(?:[-*+]|[0-9]{1,9}[.)]) \S")
_LINE = re.compile(r".*\n|.+")
_MIN_SHORTEN_AT = 400
_blocks_only = new_parser().disable("inline")


class Blocks:
    """Splits growing text into finished top-level blocks or list items, and the one that is still open."""

    def __init__(self) -> None:
        self.open = ""
        # The open block without the lines that cannot affect how later text parses. Only this is reparsed,
        # so a long table, list or listing costs no more for each line than a short one.
        self.outline = ""
        self._shorten_at = _MIN_SHORTEN_AT

    def add(self, text: str) -> str:
        """Returns the Markdown that this text has finished."""
        seen = max(len(self.outline) - 14, 0)
        self.open += text
        self.outline += text
        ends = [match.end() for match in _NEXT_BLOCK.finditer(self.outline, seen)]
        if is_long := len(self.outline) > self._shorten_at:
            ends.append(self.outline.rfind("\n") + 1)
        finished = self._split_before(max(ends)) if ends else ""
        if is_long:
            self.outline = shortened(self.outline)
        if is_long or finished:
            self._shorten_at = max(2 * len(self.outline), _MIN_SHORTEN_AT)
        return finished

    def _split_before(self, end: int) -> str:
        starts = [
            token.map[0]
            for token in _blocks_only.parse(self.outline[:end])
            if token.map and (token.level == 0 or (token.level == 1 and token.type == "list_item_open"))
        ]
        if not any(starts):
            return ""
        whole = self.open
        self.open = self.outline = "".join(_LINE.findall(self.outline)[max(starts) :])
        return whole.removesuffix(self.open)


def shortened(block: str) -> str:
    """Keeps only the last lines, their paragraph, and the opening lines of the blocks that enclose them."""
    lines = _LINE.findall(block)
    last = max((at for at, line in enumerate(lines[:-1]) if line.strip(" \t\n>")), default=0)
    enclosing = _enclosing_blocks(lines[: last + 1])
    wanted = {0, *range(last, len(lines))}
    for kind, start in enclosing:
        end = {"paragraph_open": last, "table_open": start + 1}.get(kind, start)
        wanted.update(range(max(start - 1, 0), end + 1))
    kept = sorted(wanted)
    reparsed = _enclosing_blocks([lines[at] for at in kept if at <= last])
    still_enclosing = [(kind, kept[at]) for kind, at in reparsed]
    return "".join(lines[at] for at in kept) if still_enclosing == enclosing else block


def _enclosing_blocks(lines: list[str]) -> list[tuple[str, int]]:
    """The type and starting line of each block that encloses the last line."""
    tokens = _blocks_only.parse("".join(lines))
    return [(token.type, token.map[0]) for token in tokens if token.map and token.map[1] >= len(lines)]
