"""Which words of a model's prose come from which page. A citation marks a link, not the words."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_LINK = re.compile(r"\[([^\[\]\n]*+)\]\(((?:[^\s()]|\([^\s()]*+\))++)\)")
_LINKS_IN_BRACKETS = re.compile(rf" ?\((?:{_LINK.pattern}[,; ]*+)++\)")
_MARKDOWN = re.compile(r"^\s*(?:[-*•]|#+|\d+\.)\s+|\*\*")

# In these, \0 stands for each character of a link. A sentence takes the citations that follow its full
# stop, and a line takes the lines of bare citations below it.
_SENTENCE_END = re.compile(
    r"""(?:[.!?]["'”’)*]*+(?=[ (])|[。！？]) (?:[ ]?\(\0[\0,; ]*+\)[.,;]?)*+ (?![ ]*+[a-z\0\n])
    | \n (?:\n?[^\w\0\n]*+\0[^\w\n]*+\n)*+""",
    re.X,
)


@dataclass(frozen=True, slots=True)
class Citation:
    url: str
    title: str
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Stretch:
    text: str
    cited: frozenset[str]
    drawn_from: frozenset[str]  # the cited addresses, and any other that the words may come from


def cited_stretches(text: str, citations: list[Citation]) -> Iterator[Stretch]:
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
                yield _stretch(lead, cited, also=earlier)
                lead = ""
            stretch = _stretch(lead + sentence, cited, also=frozenset())
            yield stretch
            lead, earlier = "", stretch.drawn_from
        if sentence.endswith("\n"):
            lead, earlier = "", frozenset()


def _sentences(text: str) -> Iterator[tuple[int, int]]:
    masked = _LINK.sub(lambda link: "\0" * len(link[0]), text)
    ends = [found.end() for found in _SENTENCE_END.finditer(masked)]
    return zip([0, *ends], [*ends, len(text)], strict=True)


def _stretch(markdown: str, cited: frozenset[str], *, also: frozenset[str]) -> Stretch:
    linked = {link[2] for link in _LINK.finditer(markdown)}
    words = _MARKDOWN.sub("", _LINK.sub(r"\1", _LINKS_IN_BRACKETS.sub("", markdown)))
    return Stretch(words.strip(), cited, cited | also | linked)
