"""Tells whether a text is about one row of a table, or about another."""

import re
from collections.abc import Sequence

from documents.words import is_stop_word, stems_of

# Pages often leave these out of a name.
_ENDINGS = frozenset(
    stems_of("inc ltd llc plc corp corporation co company gmbh ag sa bv ab")
    + stems_of("group systems software technologies labs")
)
_NUMBERING = re.compile(r"^\s*\d{1,2}[.)]\s+")
# What follows only describes the row.
_DESCRIPTION = re.compile(r", | \(| [-–—] ")


class RowNames:
    def __init__(self, row: str, rows: Sequence[str]) -> None:
        self.own = _name(row)
        self.others = {each: name for each in rows if (name := _name(each)) and name != self.own}

    def is_named_in(self, text: str) -> bool:
        return self.own <= set(stems_of(text))

    def other_subject(self, *texts: str) -> str:
        """The other row that the first text to name any row is about, unless it names this one too."""
        for stems in map(set, map(stems_of, texts)):
            named = {row: name for row, name in self.others.items() if name <= stems}
            # "iPhone 15 Pro" has the words of "iPhone 15", but is not about it.
            if longer := next((row for row, name in named.items() if self.own and self.own < name), ""):
                return longer
            if self.own <= stems:
                return ""
            if named:
                return next(iter(named))
        return ""


def _name(row: str) -> frozenset[str]:
    name = _DESCRIPTION.split(_NUMBERING.sub("", row))[0]
    stems = {stem for stem in stems_of(re.sub(r"https?://(?:www\.)?", "", name)) if not is_stop_word(stem)}
    return frozenset(stems - _ENDINGS or stems)
