"""What a citation marker looks like, and where in Markdown it can be one.

Whether a bracket is inside code or a formula is decided by the parser that later renders it, so the two
cannot disagree.
"""

import re
from collections.abc import Callable, Iterator, Sequence

from documents.formulas import unfinished_formula
from documents.markdown import parse

URL = r"(?:[^\s()]|\([^\s()]{0,200}\)){0,2000}"
_NUMBERS = r"\d{1,3}(?: ?[,，、;–-] ?(?:cite: ?)?\d{1,3}){0,30}"
# The model is asked for [cite:1]. The other forms are what models drift to, and may be ordinary text.
MARKER = (
    rf"(?P<strict>\\?[\[【][Cc]ite: ?(?P<cited>\d{{4,9}}|{_NUMBERS})"
    rf"(?:, ?(?P<page>pp?\. ?[\d–-]{{1,12}}(?:, ?\d{{1,4}}){{0,3}}))? ?\\?[\]】])"
    rf"|[\[【［] ?\^?(?:[Ss]ources?:? ?)?(?P<plain>\d{{4,9}}|{_NUMBERS})"
    rf"(?:†[^\[\]【】［］\n`]{{0,40}})? ?[\]】］]"
)
_MARKER_OR_ESCAPE = re.compile(rf"(?P<space> ?)(?P<marker>{MARKER})|\\.")
_STORED_MARKER = re.compile(r"\[[1-9][0-9]{0,2}\]")
# What stands right before an index, as in sys.argv[1], x[1], f(x)[1] or \sqrt[3].
_IDENTIFIER = re.compile(
    r"(?:[A-Za-z][._\\]\w+|\\[A-Za-z]+|[a-z][A-Z]\w*|\b[A-Za-z]{1,2}|\(\w*\)|\])\Z", re.A
)
_ASSIGNMENT = re.compile(r'(?:":|=) ?\Z')
# Text in which nothing is left open, and so has no bearing on whether later text is code or a formula.
_SETTLED = re.compile(r"(?:[^`$\\|]++|\$\$[^$`]*+\$\$|\$(?!\$)|\\[^\[]|`[^`|\n]++`(?!`))*+")
_LONGEST_INLINE_FORMULA = 510
_BLOCK_CODE = re.compile(r"```|~~~| {4}|\t")
_MAY_OPEN = re.compile(r"[`$]|\\[(\[]")
_TAG = re.compile("\x01([0-9]+)\x02")


def numbers_of(marker: re.Match[str]) -> list[int]:
    numbers: list[int] = []
    for dash, digits in re.findall(r"([–-]?) ?(?:cite: ?)?(\d+)", marker["cited"] or marker["plain"]):
        if dash and 0 < int(digits) - numbers[-1] < 20:
            numbers += range(numbers[-1] + 1, int(digits))
        numbers.append(int(digits))
    return numbers


def is_index(before: str, after: str) -> bool:
    """Whether plain brackets are an index or a value. Only at a sentence's end is a word cited."""
    if _IDENTIFIER.search(before[-40:]) or _ASSIGNMENT.search(before[-4:]):
        return True
    follows_word = before[-1:].isascii() and before[-1:].isalpha()
    return follows_word and not re.match(r"[.!?](?!\w)|\[|\n|\Z", after)


def markers_in(text: str) -> list[re.Match[str]]:
    """Everything outside code and formulas that has the form of a marker. For complete text."""
    found = [match for match in _MARKER_OR_ESCAPE.finditer(text) if match["marker"]]
    return outside_code(text, found)


def stored_markers(text: str) -> Iterator[tuple[re.Match[str], int]]:
    """The citations in a reply's stored text, with their numbers."""
    for match in markers_in(text):
        if _STORED_MARKER.fullmatch(match["marker"]):
            yield match, int(match["plain"])


def substitute(text: str, matches: Sequence[re.Match[str]], replace: Callable[[re.Match[str]], str]) -> str:
    parts, position = [], 0
    for match in matches:
        parts += [text[position : match.start()], replace(match)]
        position = match.end()
    return "".join([*parts, text[position:]])


def outside_code(text: str, matches: list[re.Match[str]]) -> list[re.Match[str]]:
    verdicts = is_verbatim("", text, matches, last=True)
    return [match for match, verbatim in zip(matches, verdicts, strict=True) if not verbatim]


def is_verbatim(block: str, text: str, matches: list[re.Match[str]], *, last: bool) -> list[bool | None]:
    """For each match in `text`, whether it is in code or a formula. None if that depends on what follows.

    `block` is the open Markdown block that `text` continues.
    """
    verdicts: list[bool | None] = [False] * len(matches)
    if not matches:
        return verdicts
    if not _BLOCK_CODE.search(block + text):
        if block.startswith("|"):
            block = block.rpartition("\n")[2]  # In a table, code ends with its row.
        elif (settled := _SETTLED.match(block, 0, len(block) - _LONGEST_INLINE_FORMULA)) and settled.end():
            block = f"x {block[settled.end() :]}"  # Or a long paragraph would be parsed again for each chunk.
        if not _MAY_OPEN.search(block + text):
            return verdicts

    tagged, position = [block], 0
    for index, match in enumerate(matches):
        # After a marker, so that it still looks like one to the rule for formulas.
        at = match.end("marker") if match.groupdict().get("marker") else match.start()
        tagged += [text[position:at], f"\x01{index}\x02"]
        position = at
    probe = "".join([*tagged, text[position:]])
    last_line = probe.count("\n")

    def mark(content: str, verdict: bool | None) -> None:
        for index in _TAG.findall(content):
            verdicts[int(index)] = verdict

    for token in parse(probe, {"markers": 0}) if last else parse(probe):
        if token.type in ("fence", "code_block"):
            mark(token.content, True)
            # Until its first line ends, another backtick can turn a fence into prose.
            mark(token.info, True if last or (token.map and token.map[0] < last_line) else None)
        may_grow = not last and token.map is not None and token.map[1] >= last_line
        unclosed = False
        for child in token.children or ():
            if child.type in ("code_inline", "formula"):
                # If the next line makes this a table's heading, a | splits it.
                unclosed |= may_grow and "|" in child.content
                mark(child.content, None if unclosed else True)
            elif may_grow and (unclosed or "`" in child.content):
                mark(child.content if unclosed else child.content.partition("`")[2], None)
                unclosed = True
        if may_grow:
            mark(unfinished_formula(token.content), None)
    return verdicts
