"""Where the blocks of a growing Markdown text end, so that each can be rendered once it is finished."""

import re

from documents.markdown import new_parser

_NEXT_BLOCK = re.compile(r"\n\n\S|\n(?:[-*+]|[0-9]{1,9}[.)]) \S")
_LINE = re.compile(r".*\n|.+")
_SHORT = 400
_blocks_only = new_parser().disable("inline")


class Blocks:
    """Splits growing text into finished top-level blocks or list items, and the one that is still open."""

    def __init__(self) -> None:
        self.open = ""
        # The open block without the lines that no longer bear on what follows. Only this is parsed again,
        # so a long table, list or listing costs no more for each line than a short one.
        self.outline = ""
        self._shorten_at = _SHORT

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
            self.outline = _shortened(self.outline)
        if is_long or finished:
            self._shorten_at = max(2 * len(self.outline), _SHORT)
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


def _shortened(block: str) -> str:
    """Keeps the last lines, their paragraph, and the start of everything that they stand in."""
    lines = _LINE.findall(block)
    last = max((at for at, line in enumerate(lines[:-1]) if line.strip(" \t\n>")), default=0)
    around = _around(lines[: last + 1])
    wanted = {0, *range(last, len(lines))}
    for kind, start in around:
        end = {"paragraph_open": last, "table_open": start + 1}.get(kind, start)
        wanted.update(range(max(start - 1, 0), end + 1))
    kept = sorted(wanted)
    still_around = [(kind, kept[at]) for kind, at in _around([lines[at] for at in kept if at <= last])]
    return "".join(lines[at] for at in kept) if still_around == around else block


def _around(lines: list[str]) -> list[tuple[str, int]]:
    """The blocks that the last line stands in, each with the line where it starts."""
    tokens = _blocks_only.parse("".join(lines))
    return [(token.type, token.map[0]) for token in tokens if token.map and token.map[1] >= len(lines)]
