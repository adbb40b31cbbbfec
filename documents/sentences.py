"""Where sentences end, in a reply, a source or a document."""

import re
from collections.abc import Iterator
from itertools import pairwise

Span = tuple[int, int]

# Placeholder for a citation in a reply's plain text. A Unicode noncharacter, reserved for internal use.
MARKER = "\ufdd0"

_SENTENCE_END = re.compile(
    rf"""[\n.!?…।؟。！？](?:
        (?<=\n)
        | (?<=[。！？])[。！？」』”）]*(?:[ ]?{MARKER})*
        | (?<![.!?…]{{2}})[.!?…]*["'”’»)\]]*(?:[ ]?,?[ ]?{MARKER}|\[\d{{1,3}}\])*(?=\s|$|(?<={MARKER})\w)
    )""",
    re.X,
)
_NEXT_WORD = re.compile(r"\s{0,9}(\w+|\S?)")
_NON_FINAL_ABBREVIATION = re.compile(
    r"\b(?:Mrs?|Ms|Dr|Prof|St|Mt|Ft|Gen|Gov|Sen|Rep|Rev|Lt|Col|Capt|Sgt|vs?|cf|e\.g|i\.e|bzw|z\. ?B)\.$"
)
_BEFORE_NUMBER = re.compile(
    r"\b(?:no|nr|figs?|vol|pp?|art|sec|ch|ca?|approx|est|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)\.$",
    re.I,
)
# Abbreviations that can also end a sentence.
_AMBIGUOUS_ABBREVIATION = re.compile(
    r"(?:\b(?:[A-Z]|Inc|Ltd|Co|Corp|Jr|Sr|al|[ap]\.m|Ph\.D)|\b(?:am|der|den|vom) \d\d?)\.$"
)
_SENTENCE_OPENER = re.compile(r"The|This|That|These|Those|There|They|It|Its|He|She|We|You|In|But|However|An?")


def split_sentences(text: str, *, max_length: int = 0) -> Iterator[Span]:
    """Each sentence without the space around it. Markers after a full stop belong to what they follow.

    With `max_length`, a longer sentence comes in pieces, cut between words where there are any.
    """
    rest = f".{{0,{max_length - 1}}}" if max_length else ".*"
    piece = re.compile(rf"\S{rest}(?<=\S)(?!\S)|\S{rest}", re.S)
    ends = [*(match.end() for match in _SENTENCE_END.finditer(text) if _is_end(match)), len(text)]
    for start, end in pairwise([0, *ends]):
        yield from (match.span() for match in piece.finditer(text, start, end))


def _is_end(match: re.Match[str]) -> bool:
    if match[0][0] in "。！？" or MARKER in match.string[max(match.start() - 1, 0) : match.end()]:
        return True
    following = _NEXT_WORD.match(match.string, match.end())
    word = following[1] if following else ""
    if word.islower():  # after an abbreviation, or where a line was wrapped
        return match.string.startswith("\n\n", match.start())
    if match[0] != ".":
        return True
    before = match.string[max(match.end() - 9, 0) : match.end()]
    if _NON_FINAL_ABBREVIATION.search(before) or (word[:1].isdigit() and _BEFORE_NUMBER.search(before)):
        return False
    return not _AMBIGUOUS_ABBREVIATION.search(before) or bool(_SENTENCE_OPENER.fullmatch(word))
