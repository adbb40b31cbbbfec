"""Unified diffs in about linear time, and their HTML, which shows invisible characters."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from difflib import Match, SequenceMatcher
from html import escape
from itertools import groupby
from operator import itemgetter

CONTEXT = 3
# Pairs of lines that difflib may compare in one diff. Past that, what is left shows as replaced.
EFFORT = 300_000

_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_BEYOND_ASCII = re.compile(r"[^\t\n -~]")
# Characters that Unicode counts as printable, but that are drawn as nothing.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]"
)
_KINDS = {"+": "added", "-": "removed", "@": "hunk", "\\": "hunk"}


class _Matcher(SequenceMatcher[str]):
    """Lines that occur once on each side anchor the diff. difflib alone takes minutes on a large file."""

    def __init__(self, old: list[str], new: list[str]) -> None:
        super().__init__()
        self.old, self.new, self.effort = old, new, EFFORT

    def get_matching_blocks(self) -> list[Match]:
        runs: list[list[int]] = []
        for i, j, size in self._matches():
            if runs and (runs[-1][0] + runs[-1][2], runs[-1][1] + runs[-1][2]) == (i, j):
                runs[-1][2] += size
            elif size:
                runs.append([i, j, size])
        return [*(Match(*run) for run in runs), Match(len(self.old), len(self.new), 0)]

    def _matches(self) -> Iterator[tuple[int, int, int]]:
        i = j = 0
        for anchor_i, anchor_j in [*_anchors(self.old, self.new), (len(self.old), len(self.new))]:
            if anchor_i > i and anchor_j > j:
                yield from self._between(i, anchor_i, j, anchor_j)
            yield anchor_i, anchor_j, int(anchor_i < len(self.old))
            i, j = anchor_i + 1, anchor_j + 1

    def _between(self, i: int, end_i: int, j: int, end_j: int) -> Iterator[tuple[int, int, int]]:
        head = tail = 0
        shorter = min(end_i - i, end_j - j)
        while head < shorter and self.old[i + head] == self.new[j + head]:
            head += 1
        while head + tail < shorter and self.old[end_i - 1 - tail] == self.new[end_j - 1 - tail]:
            tail += 1
        yield i, j, head
        old, new = self.old[i + head : end_i - tail], self.new[j + head : end_j - tail]
        cost = len(old) * len(new)
        if 1 < cost <= self.effort:
            self.effort -= cost + 50
            for a, b, size in SequenceMatcher(None, old, new).get_matching_blocks():
                yield i + head + a, j + head + b, size
        yield end_i - tail, end_j - tail, tail


def _anchors(old: list[str], new: list[str]) -> list[tuple[int, int]]:
    """The longest series of lines that occur once on each side, in the same order on both."""
    in_old, in_new = Counter(old), Counter(new)
    places = {line: j for j, line in enumerate(new) if in_new[line] == 1}
    pairs = [(i, places[line]) for i, line in enumerate(old) if line in places and in_old[line] == 1]
    ends: list[int] = []
    ranks = []
    for _, j in pairs:
        ranks.append(rank := bisect_left(ends, j))
        ends[rank : rank + 1] = [j]
    series: list[tuple[int, int]] = []
    for pair, rank in zip(reversed(pairs), reversed(ranks), strict=True):
        if rank == len(ends) - 1 - len(series):
            series.append(pair)
    return series[::-1]


def unified(path: str, old: str | None, new: str | None) -> str:
    """None for `old` or `new` means that the file does not exist on that side."""
    a, b = _LINE.findall(old or ""), _LINE.findall(new or "")
    lines = [
        f"--- {'/dev/null' if old is None else f'a/{path}'}\n",
        f"+++ {'/dev/null' if new is None else f'b/{path}'}\n",
    ]
    for group in _Matcher(a, b).get_grouped_opcodes(CONTEXT):
        lines.append(f"@@ -{_span(group[0][1], group[-1][2])} +{_span(group[0][3], group[-1][4])} @@\n")
        for kind, i, end_i, j, end_j in group:
            lines += [(" " if kind == "equal" else "-") + line for line in a[i:end_i]]
            if kind != "equal":
                lines += ["+" + line for line in b[j:end_j]]
    return "".join(line if line[-1] == "\n" else f"{line}\n\\ No newline at end of file\n" for line in lines)


def _span(start: int, end: int) -> str:
    first_line = start + 1 if end > start else start
    return f"{first_line},{end - start}"


def reveal_invisible(text: str) -> str:
    """The text as HTML, with each invisible character shown as its code point."""

    def name(match: re.Match[str]) -> str:
        shows = match[0].isprintable() and not _BLANK.match(match[0])
        return match[0] if shows else f"<mark>U+{ord(match[0]):04X}</mark>"

    return _BEYOND_ASCII.sub(name, escape(text))


def as_html(diff: str) -> str:
    # Where every line ends in CRLF, the carriage returns tell the reader nothing.
    if not re.search(r"^[ +-].*(?<!\r)\n(?!\\)", diff.split("\n", 2)[-1], re.M):
        diff = diff.replace("\r\n", "\n")
    lines = _LINE.findall(reveal_invisible(diff))[2:]
    return "".join(
        f'<span class="{_KINDS.get(mark, "same")}">{"".join(run)}</span>'
        for mark, run in groupby(lines, itemgetter(0))
    )
