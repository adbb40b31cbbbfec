"""Which words of a model's prose come from which page. A citation marks a link, not the words."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from documents.sentences import MARKER, split_sentences

_LINK = re.compile(r"\[([^\[\]\n]*+)\]\(((?:[^\s()]|\([^\s()]*+\))++)\)")
_LINKS_IN_BRACKETS = re.compile(rf" ?\((?:{_LINK.pattern}[,; ]*+)++\)")
_MARKDOWN = re.compile(r"^\s*(?:[-*•]|#+|\d+\.)\s+|\*\*")

# The end of a line, with the lines of bare citations below it.
_LINE_END = re.compile(rf"\n(?:\n?[^\w{MARKER}\n]*+{MARKER}[^\w\n]*+\n)*+")


@dataclass(frozen=True, slots=True)
class Citation:
    url: str
    title: str
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class CitedText:
    text: str
    cited: frozenset[str]
    drawn_from: frozenset[str]  # the cited addresses, and any other that the words may come from


def cited_texts(text: str, citations: list[Citation]) -> Iterator[CitedText]:
    """Each cited sentence, with the uncited ones before it on its line. All other text is left out."""
    lead = ""
    earlier: frozenset[str] = frozenset()
    for start, end in _sentences(text):
        sentence = text[start:end]
        cited = frozenset(each.url for each in citations if each.start < end and each.end > start)
        if not cited:
            lead += sentence
        else:
            if lead.strip() and earlier:
                # Between two citations, it may as well go on from the first.
                yield _cited_text(lead, cited, also=earlier)
                lead = ""
            stretch = _cited_text(lead + sentence, cited, also=frozenset())
            yield stretch
            lead, earlier = "", stretch.drawn_from
        if sentence.endswith("\n"):
            lead, earlier = "", frozenset()


def _sentences(text: str) -> Iterator[tuple[int, int]]:
    """They add up to the text. A sentence takes the citations in brackets that follow its full stop."""
    masked = _LINKS_IN_BRACKETS.sub(lambda links: MARKER * len(links[0]), text)
    # A link among the words is one of them, and may open a sentence.
    as_words = _LINK.sub(lambda link: "X" * len(link[0]), masked)
    masked = _LINK.sub(lambda link: MARKER * len(link[0]), masked)
    lines = [0, *(match.end() for match in _LINE_END.finditer(masked)), len(text)]
    starts = {
        line_start + start
        for line_start, line_end in pairwise(lines)
        for start, _ in split_sentences(as_words[line_start:line_end].partition("\n")[0])
    }
    return pairwise(sorted({*lines, *starts}))


def _cited_text(markdown: str, cited: frozenset[str], *, also: frozenset[str]) -> CitedText:
    linked = {link[2] for link in _LINK.finditer(markdown)}
    words = _MARKDOWN.sub("", _LINK.sub(r"\1", _LINKS_IN_BRACKETS.sub("", markdown)))
    return CitedText(words.strip(), cited, cited | also | linked)
