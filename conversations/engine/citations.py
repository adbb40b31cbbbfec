"""Filters a model's streamed text, in chunks of any size, so that only real citations remain.

Markers are renumbered or dropped, and links to unknown addresses become plain text. Whether a bracket
is inside code is decided by the parser that later renders it, so the two cannot disagree.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from itertools import accumulate

from documents.markdown import parse

_URL = r"(?:[^\s()]|\([^\s()]{0,200}\)){0,2000}"
_MARKER = (
    r"[\[【［] ?\^?(?:[Ss]ources?:? ?)?(?P<numbers>\d{1,3}(?: ?[,，、;–-] ?\d{1,3}){0,30})"
    rf"(?:†[^\[\]【】［］\n`]{{0,40}})? ?[\]】］](?:\((?=https?://|#){_URL}\))?"
)
_ONE_MARKER = re.compile(_MARKER)
_CANDIDATE = re.compile(
    rf"(?P<space> ?)(?P<markers>(?:{_MARKER})+)"
    rf"|(?P<image>!?)\[(?P<label>[^\[\]【】［］\n`]{{0,300}})\]\((?P<url>{_URL})\)"
    r"|\](?=\()"
)
# The end of a chunk that may be half a marker, link or code fence, and so must wait for the next chunk.
_UNFINISHED = re.compile(
    rf"(?:!?[\[【［][^\[\]【】［］\n`]{{0,300}}(?:[\]】］](?:\({_URL}(?:\([^\s()]{{0,200}})?)?)?|[!\]]|`+)\Z"
)
_LOOK_BACK = 2600
_BLOCK_CODE = re.compile(r"```|~~~| {4}|\t")
_TAG = re.compile("\x01([0-9]+)\x02")


class CitationFilter:
    def __init__(self, renumber: Callable[[int], int | None], may_link: Callable[[str], bool]) -> None:
        self.renumber = renumber
        self.may_link = may_link
        self.buffer = ""

    def feed(self, text: str, *, block: str = "", last: bool = False) -> str:
        """Returns the text that is safe to show now. `block` is the open Markdown block, as shown so far."""
        text = self.buffer + text
        unfinished = None if last else _UNFINISHED.search(text, max(len(text) - _LOOK_BACK, 0))
        cut = unfinished.start() if unfinished else len(text)
        candidates = list(_CANDIDATE.finditer(text))
        in_code = _in_code(block, text if last else text.rstrip("`"), candidates, last=last)

        shown, position = "", 0
        for match, code in zip(candidates, in_code, strict=True):
            if code is None or (match.end() >= cut and not last):
                cut = min(cut, match.start())
                break
            shown += text[position : match.start()]
            before = block[-8:] + shown[-8:]
            shown += match[0] if code else self._rewrite(match, before, text[match.end() : match.end() + 1])
            position = match.end()
        # Buffer trailing space too: it is removed if a dropped marker or the end of the reply follows.
        whole = shown + text[position:cut]
        shown = whole.rstrip()
        self.buffer = "" if last else whole[len(shown) :] + text[cut:]
        return shown

    def _rewrite(self, match: re.Match[str], before: str, after: str) -> str:
        if match["markers"]:
            return self._markers(match, before, after)
        if match["url"] is None:
            return "] "
        label, url = match["label"], match["url"]
        if self.may_link(url) and not match["image"]:
            return match[0]
        return _separator(before) + (url if label in ("", url) else f"{label} ({url})").replace("[", "%5B")

    def _markers(self, match: re.Match[str], before: str, after: str) -> str:
        numbers = _numbers_in(match["markers"])
        follows_word = not match["space"] and before[-1:].isalnum()
        link_guard = " " if after == "(" else ""  # "[1](a)" would be a link.
        if numbers[0] == 0 and len(_ONE_MARKER.findall(match[0])) == 1 and (follows_word or len(numbers) > 1):
            return match[0] + link_guard  # rows[0], or the interval [0, 1]
        if real := dict.fromkeys(filter(None, map(self.renumber, numbers))):
            # Keep the leading space: "![1]" would start an image.
            return match["space"] + "".join(f"[{number}]" for number in real) + link_guard
        if not after or after.isspace():
            return ""
        return _separator(before) or (match["space"] if after.isalnum() or after in "([`" else "")


def prose_markers(text: str) -> Iterator[tuple[re.Match[str], list[int]]]:
    """Each run of markers outside code, with its numbers. For complete text, not a stream."""
    candidates = [match for match in _CANDIDATE.finditer(text) if match["markers"]]
    for match, code in zip(candidates, _in_code("", text, candidates, last=True), strict=True):
        numbers = _numbers_in(match["markers"])
        if not code and numbers[0] != 0:
            yield match, numbers


def replace_markers(text: str, replace: Callable[[str, list[int], str], str | None]) -> str:
    """`replace(markers, numbers, line)` gives what to put in the place of each run, or None to leave it."""
    lines = text.split("\n")
    starts = list(accumulate((len(line) + 1 for line in lines), initial=0))
    parts, position = [], 0
    for match, numbers in prose_markers(text):
        line = lines[bisect_right(starts, match.start()) - 1].removesuffix("\r")
        if (new := replace(match["markers"], numbers, line)) is not None:
            parts += [text[position : match.start()], new]
            position = match.end()
    return "".join([*parts, text[position:]])


def _separator(before: str) -> str:
    """A space, where removing something could join its neighbours into a new marker, link or fence."""
    return " " if re.search(r"(?:\[[0-9]*|[\]`~])\Z", before) else ""


def _numbers_in(markers: str) -> list[int]:
    return [n for one in _ONE_MARKER.finditer(markers) for n in _numbers(one["numbers"])]


def _numbers(text: str) -> list[int]:
    numbers: list[int] = []
    for dash, digits in re.findall(r"([–-]?) ?(\d+)", text):
        if dash and 0 < int(digits) - numbers[-1] < 20:
            numbers += range(numbers[-1] + 1, int(digits))
        numbers.append(int(digits))
    return numbers


def _in_code(block: str, text: str, candidates: list[re.Match[str]], *, last: bool) -> list[bool | None]:
    """For each candidate, whether it is inside code. None if that depends on text still to come."""
    verdicts: list[bool | None] = [False] * len(candidates)
    if not candidates:
        return verdicts
    if not _BLOCK_CODE.search(block + text):
        if block.startswith("|"):
            block = block.rpartition("\n")[2]  # In a table, code ends with its row.
        if "`" not in block + text:
            return verdicts

    tagged, position = [block], 0
    for index, match in enumerate(candidates):
        start = match.end("space") if match["markers"] else match.start()
        tagged += [text[position:start], f"\x01{index}\x02"]
        position = start
    probe = "".join([*tagged, text[position:]])
    last_line = probe.count("\n")

    def mark(content: str, verdict: bool | None) -> None:
        for index in _TAG.findall(content):
            verdicts[int(index)] = verdict

    for token in parse(probe):
        if token.type in ("fence", "code_block"):
            mark(token.content, True)
            # Until its first line ends, another backtick can turn a fence into prose.
            mark(token.info, True if last or (token.map and token.map[0] < last_line) else None)
        may_grow = not last and token.map is not None and token.map[1] >= last_line
        unclosed = False
        for child in token.children or ():
            if child.type == "code_inline":
                # If the next line makes this a table's heading, a | splits the code.
                unclosed |= may_grow and "|" in child.content
                mark(child.content, None if unclosed else True)
            elif may_grow and (unclosed or "`" in child.content):
                mark(child.content if unclosed else child.content.partition("`")[2], None)
                unclosed = True
    return verdicts
