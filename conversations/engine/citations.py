"""Filters a model's streamed text, in chunks of any size, so that only real citations look like one.

Markers are renumbered, and links to unknown addresses become plain text. Any other bracket stays as it was
written, escaped where Markdown would read it as a citation or a link.
"""

import re

from conversations.engine.markers import MARKER, URL, is_index, is_verbatim, numbers_of
from conversations.engine.sources import Sources
from documents.formulas import unfinished_formula

_CANDIDATE = re.compile(
    rf"(?P<space> ?)(?P<marker>{MARKER})(?P<target>\((?=https?://|#){URL}\))?"
    rf"|(?P<image>!?)\[(?P<label>[^\[\]【】［］\n`\\]{{0,300}})\]\((?P<url>https?://{URL})\)"
    r"|(?P<escape>\\[\\\[\]!])"
    r"|\](?=\()"
)
# The end of a chunk that may be half a marker, link or code fence, and so must wait for the next chunk.
_UNFINISHED = re.compile(
    rf"(?:\\*+!?[\[【［][^\[\]【】［］\n`]{{0,300}}(?:[\]】］](?:\({URL}(?:\([^\s()]{{0,200}})?|[.!?])?)?"
    r"|\\*+[!\]]|\\+|`+)\Z"
)
_LOOK_BACK = 2600


class CitationFilter:
    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        self.buffer = ""
        # Once the model has written [cite:1], it means nothing by [1].
        self._uses_strict_markers = False
        self._shown_end = ""
        self._ends_with_citation = False

    def feed(self, text: str, *, block: str = "", last: bool = False) -> str:
        """Returns the text that is safe to show now. `block` is the open Markdown block, as shown so far."""
        text = self.buffer + text
        unfinished = None if last else _UNFINISHED.search(text, max(len(text) - _LOOK_BACK, 0))
        cut = unfinished.start() if unfinished else len(text)
        candidates = [match for match in _CANDIDATE.finditer(text) if not match["escape"]]
        verdicts = is_verbatim(block, text if last else text.rstrip("`"), candidates, last=last)

        parts, position = [], 0
        for match, verbatim in zip(candidates, verdicts, strict=True):
            if verbatim is None or (match.end() >= cut and not last):
                cut = min(cut, match.start())
                break
            parts.append(self._note(text[position : match.start()]))
            after = text[match.end() : match.end() + 2]
            parts.append(self._note(match[0]) if verbatim else self._rewrite(match, after))
            position = match.end()

        # Buffer trailing space too: it is removed if a dropped marker or the end of the reply follows.
        rest = text[position:cut]
        whole = "".join(parts) + self._note(rest.rstrip())
        self.buffer = "" if last else text[position + len(rest.rstrip()) :]
        return whole

    def _note(self, shown: str, *, is_citation: bool = False) -> str:
        if shown:
            self._shown_end, self._ends_with_citation = (self._shown_end + shown)[-_LOOK_BACK:], is_citation
        return shown

    def _rewrite(self, match: re.Match[str], after: str) -> str:
        if not match["marker"]:
            return self._note(self._link(match))

        numbers = numbers_of(match)
        self._uses_strict_markers |= bool(match["strict"])
        if not (match["strict"] or self._is_plain_citation(match, numbers, after)):
            return self._note(_as_text(match, after))
        if cited := dict.fromkeys(filter(None, map(self.sources.cite, numbers))):
            # "[1](a)" would be a link, and "$a[1]$" a formula.
            space = match["space"] or (" " if unfinished_formula(self._shown_end) else "")
            page = f" ({match['page']})" if match["page"] and self._may_name(match["page"], numbers) else ""
            shown = (
                space + "".join(f"[{number}]" for number in cited) + page + (" " if after[:1] == "(" else "")
            )
            return self._note(shown, is_citation=True)
        if not after or after[0].isspace():
            return ""
        keeps_space = after[0].isalnum() or after[0] in "([`"
        return self._note(self._separator() or (match["space"] if keeps_space else ""))

    def _may_name(self, pages: str, numbers: list[int]) -> bool:
        """Not a page that the model was never given. Of a source without pages, that cannot be known."""
        source = next(filter(None, map(self.sources.numbered, reversed(numbers))))
        first = re.search("[0-9]+", pages)
        return not source.has_pages or bool(first and source.was_given(int(first[0])))

    def _is_plain_citation(self, match: re.Match[str], numbers: list[int], after: str) -> bool:
        if self._uses_strict_markers or not all(map(self.sources.numbered, numbers)):
            return False
        if not match["marker"].startswith("[") or match["target"]:
            return True
        return self._ends_with_citation or not is_index(self._shown_end + match["space"], after)

    def _link(self, match: re.Match[str]) -> str:
        label, url = match["label"], match["url"]
        if url is None:
            return "\\]"
        if self.sources.may_link(url) and not match["image"] and not label.isdecimal():
            return match[0]
        return self._separator() + _without_brackets(url if label in ("", url) else f"{label} ({url})")

    def _separator(self) -> str:
        """A space, where removing something could join its neighbours into a new marker, link or fence."""
        return " " if re.search(r"(?:\[[0-9]*|[\]`~$])\Z", self._shown_end[-20:]) else ""


def _as_text(match: re.Match[str], after: str) -> str:
    brackets, target = match["marker"], _without_brackets(match["target"] or "")
    if re.fullmatch(r"\[\d+\]", brackets):
        brackets = f"\\[{brackets[1:-1]}\\]"
    elif brackets.endswith("]") and (target or after[:1] == "("):
        brackets = f"{brackets[:-1]}\\]"
    return match["space"] + brackets + target


def _without_brackets(text: str) -> str:
    return text.replace("[", "%5B").replace("]", "%5D")
