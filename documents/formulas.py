"""What counts as a formula in Markdown, for both the renderer and the citation filter."""

import re

from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

from documents.typesetting import typeset

# Dollar signs are more often prices or variables, so no formula has bold text or anything like a citation.
_MATH = r"(?!\*\*| \[\d+\]|\[[Cc]ite|[【［]|\\\[\d+\\\])"
_FORMULA = re.compile(
    rf"\$\$(?![),])(?:{_MATH}[^$`]){{1,2000}}+\$\$"
    rf"|(?<![A-Za-z\d])\$(?![\s$]|[\d.,]++\[)(?:{_MATH}[^$`\n]){{1,500}}+(?<![\s\\])\$(?![A-Za-z\d])"
    rf"|\\\((?:{_MATH}(?!\\[()])[^`\n]){{1,500}}+\\\)"
    # Escaped brackets are a formula only around something that LaTeX would have.
    rf"|\\\[(?=(?:(?!\\[\[\]])[^`]){{0,200}}?(?:\\[a-z]|[^\\][_^={{]))"
    rf"(?:{_MATH}(?!(?<!\\)\\\[|\\\])[^`]){{1,2000}}+\\\]"
)

_UNFINISHED_FORMULA = re.compile(
    rf"(?:\$\$|\\\[)(?:{_MATH}[^`]){{0,2002}}+\Z|(?:\$(?!\s)|\\\()(?:{_MATH}[^`\n]){{0,502}}+\Z"
)
_LONGEST = 2010
_OPENING_LINE = re.compile(r"(?:\$\$|\\\[) *(?:\n|\Z|\\[a-z])")
_UNDERLINE = re.compile(r"=+ *$", re.M)
# As in "$5, or 7 CA$", "$$ to $$$" and "$$-$$$".
_PRICES = re.compile(r"(?=.*\s[^\W\d]{2})(?!.* - )\$[^\\^_={+<>−]*|\$\$\W{1,3}\$\$")


def unfinished_formula(text: str) -> str:
    """The end of a growing paragraph that may yet turn out to be, or not to be, in a formula."""
    position = max(len(text) - _LONGEST, 0)
    while match := _UNFINISHED_FORMULA.search(text, position):
        finished = _FORMULA.match(text, match.start())
        if not finished or finished.end() == len(text):  # A digit after it would make it a price.
            return match[0]
        position = finished.end()
    return ""


def read_formula(state: StateInline, silent: bool) -> bool:
    """Keeps a formula from Markdown, which would take its backslashes, asterisks and brackets."""
    match = state.src[state.pos] in "$\\" and _FORMULA.match(state.src, state.pos, state.posMax)
    if not match:
        return False
    if not silent:
        state.push("formula", "", 0).content = match[0]
    state.pos = match.end()
    return True


def read_paragraph_with_formula(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Inside a formula, a blank line ends no paragraph, "- b" starts no list and "=" makes no heading."""
    if "may_have_formula" not in state.env:  # Most texts have none, and need not be walked line by line.
        state.env["may_have_formula"] = "$$" in state.src or "\\[" in state.src
    if not state.env["may_have_formula"]:
        return False
    line = prose_start = start
    has_formula = False
    while line < end and (line == start or not _ends_paragraph(state, line, end)):
        if more := _further_lines_of_formula(state, line, end):
            # The same $$ may close a formula that began in the middle of a line.
            if state.src.count("$$", state.bMarks[prose_start], state.bMarks[line]) % 2 == 0:
                line, has_formula = line + more, True
            prose_start = line + 1
        line += 1
    if not has_formula:
        return False
    state.line = line
    state.push("paragraph_open", "p", 1).map = [start, line]
    inline = state.push("inline", "", 0)
    inline.content = state.getLines(start, line, state.blkIndent, False).strip()
    inline.map, inline.children = [start, line], []
    state.push("paragraph_close", "p", -1)
    return True


def _ends_paragraph(state: StateBlock, line: int, end: int) -> bool:
    if state.isEmpty(line) or _UNDERLINE.match(state.src, state.bMarks[line] + state.tShift[line]):
        return True
    parent, state.parentType = state.parentType, "paragraph"
    starts_block = any(rule(state, line, end, True) for rule in state.md.block.ruler.getRules("paragraph"))
    state.parentType = parent
    return starts_block


def _further_lines_of_formula(state: StateBlock, line: int, end: int) -> int:
    position, limit = state.bMarks[line] + state.tShift[line], state.eMarks[end - 1]
    if not _OPENING_LINE.match(state.src, position):
        return 0
    match = _FORMULA.match(state.src, position, limit)
    # A finished text is parsed with its count of markers. In any other, the formula may yet be closed.
    if not match and "markers" not in state.env and len(state.src) - position < _LONGEST:
        match = _UNFINISHED_FORMULA.match(state.src, position, limit)
    return match[0].count("\n") if match else 0


def is_display(formula: str) -> bool:
    return formula.startswith(("$$", "\\["))


def as_mathml(formula: str) -> str | None:
    """`formula` has its delimiters. None if it is better shown as it was written."""
    if _PRICES.fullmatch(formula):
        return None
    display = is_display(formula)
    latex = formula[1:-1] if formula[0] == "$" and not display else formula[2:-2]
    return typeset(latex, display=display, written=formula)
