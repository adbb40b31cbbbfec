"""Attributes a model's sentences to pages. A citation's offsets cover only the link, not the claim."""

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
    sources: frozenset[str]  # the cited URLs, and any other that the text may come from


def cited_texts(text: str, citations: list[Citation]) -> Iterator[CitedText]:
    """Each cited sentence, with the uncited ones before it on its line. All other text is left out."""
    uncited = ""
    previous_sources: frozenset[str] = frozenset()
    for start, end in _sentences(text):
        sentence = text[start:end]
        cited = frozenset(each.url for each in citations if each.start < end and each.end > start)
        if not cited:
            uncited += sentence
        else:
            if uncited.strip() and previous_sources:
                # Uncited text between two citations may belong to either.
                yield _cited_text(uncited, cited, extra_sources=previous_sources)
                uncited = ""
            cited_text = _cited_text(uncited + sentence, cited, extra_sources=frozenset())
            yield cited_text
            uncited, previous_sources = "", cited_text.sources
        if sentence.endswith("\n"):
            uncited, previous_sources = "", frozenset()


def _sentences(text: str) -> Iterator[tuple[int, int]]:
    """Spans that cover the whole text. A sentence includes the bracketed citations after its full stop."""
    masked = _LINKS_IN_BRACKETS.sub(lambda links: MARKER * len(links[0]), text)
    # Treat an inline link as a word, since it may start a sentence.
    as_words = _LINK.sub(lambda link: "X" * len(link[0]), masked)
    masked = _LINK.sub(lambda link: MARKER * len(link[0]), masked)
    lines = [0, *(match.end() for match in _LINE_END.finditer(masked)), len(text)]
    starts = {
        line_start + start
        for line_start, line_end in pairwise(lines)
        for start, _ in split_sentences(as_words[line_start:line_end].partition("\n")[0])
    }
    return pairwise(sorted({*lines, *starts}))


def _cited_text(markdown: str, cited: frozenset[str], *, extra_sources: frozenset[str]) -> CitedText:
    linked = {link[2] for link in _LINK.finditer(markdown)}
    words = _MARKDOWN.sub("", _LINK.sub(r"\1", _LINKS_IN_BRACKETS.sub("", markdown)))
    return CitedText(words.strip(), cited, cited | extra_sources | linked)
