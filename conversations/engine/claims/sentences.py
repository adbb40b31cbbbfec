"""Where sentences end, in a reply and in a source alike."""

import re
from collections.abc import Iterator

Span = tuple[int, int]

# Stands in a reply's plain text where a citation was. Unicode keeps it for a program's own use.
MARKER = "\ufdd0"

_END = re.compile(
    rf"""[\n.!?…।؟。！？](?:
        (?<=\n)
        | (?<=[。！？])[。！？」』”）]*(?:[ ]?{MARKER})*
        | (?<![.!?…]{{2}})[.!?…]*["'”’»)\]]*(?:[ ]?,?[ ]?{MARKER}|\[\d{{1,3}}\])*(?=\s|$|(?<={MARKER})\w)
    )""",
    re.X,
)
_NEXT = re.compile(r"\s{0,9}(\w+|\S?)")
_TITLE = re.compile(
    r"\b(?:Mrs?|Ms|Dr|Prof|St|Mt|Ft|Gen|Gov|Sen|Rep|Rev|Lt|Col|Capt|Sgt|vs?|cf|e\.g|i\.e|bzw|z\. ?B)\.$"
)
_BEFORE_NUMBER = re.compile(
    r"\b(?:no|nr|figs?|vol|pp?|art|sec|ch|ca?|approx|est|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)\.$",
    re.I,
)
# These can also be a sentence's last word.
_SHORTENED = re.compile(
    r"(?:\b(?:[A-Z]|Inc|Ltd|Co|Corp|Jr|Sr|al|[ap]\.m|Ph\.D)|\b(?:am|der|den|vom) \d\d?)\.$"
)
_OPENER = re.compile(r"The|This|That|These|Those|There|They|It|Its|He|She|We|You|In|But|However|An?")


def split_sentences(text: str) -> Iterator[Span]:
    """Each sentence without the space around it. Markers after a full stop belong to what they follow."""
    start = 0
    for end in [*(match.end() for match in _END.finditer(text) if _is_end(match)), len(text)]:
        sentence = text[start:end]
        if stripped := sentence.strip():
            start += len(sentence) - len(sentence.lstrip())
            yield start, start + len(stripped)
        start = end


def _is_end(match: re.Match[str]) -> bool:
    if match[0][0] in "。！？" or MARKER in match.string[max(match.start() - 1, 0) : match.end()]:
        return True
    following = _NEXT.match(match.string, match.end())
    word = following[1] if following else ""
    if word.islower():  # after an abbreviation, or where a line was wrapped
        return match.string.startswith("\n\n", match.start())
    if match[0] != ".":
        return True
    before = match.string[max(match.end() - 9, 0) : match.end()]
    if _TITLE.search(before) or (word[:1].isdigit() and _BEFORE_NUMBER.search(before)):
        return False
    return not _SHORTENED.search(before) or bool(_OPENER.fullmatch(word))
