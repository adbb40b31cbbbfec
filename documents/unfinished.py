"""Markdown that is cut off, made to look as it will once it goes on."""

import re

from documents.formulas import unfinished_formula

_FENCE = re.compile(r"^[ >]*(?:[-*+] |\d+[.)] )?(?:```|~~~)", re.M)
# A last line that may become a list item, a heading or the rule under a table's heading.
_BARE_MARKUP = re.compile(r"(?:\A|\n)[ |:=*#>+_~-]*\Z")
_TABLE_RULE = re.compile(r"^[ >]*\|? *:?-+:? *\|", re.M)
# One that is still open, and is not a price or an escaped bracket.
_FORMULA = re.compile(
    r"\$\$(?![),.]| [a-z]{2})[^$]*\$?|\\[(\[](?:(?!\\[)\]]).)*|\$(?:[A-Za-z\\][^$\n]{0,80})?", re.S
)
_CODE = re.compile(r"\\.|`[^`]*`")
# One to three marks that open emphasis, and none that closes it.
_EMPHASIS = re.compile(r"(?<![*\w)])(?:(\*\*\*|\*)[^\s*][^*]*|(_{1,3})[^\s_][^_]*)\Z")


def as_if_finished(text: str) -> str:
    if len(_FENCE.findall(text)) % 2:
        return f"{text}\n"
    if _FORMULA.fullmatch(formula := unfinished_formula(text)):
        text = text.removesuffix(formula)
    text = _BARE_MARKUP.sub("", text).rstrip("*~_ \n")
    line = text.rpartition("\n")[2]
    prose = "" if _FENCE.match(line) else _CODE.sub("x", line)
    prose, opens_code, _ = prose.partition("`")
    text += opens_code
    if emphasis := _EMPHASIS.search(prose):
        text, prose = (each + (emphasis[1] or emphasis[2]) for each in (text, prose))
    text += "".join(mark for mark in ("~~", "**") if prose.count(mark) % 2)
    if line.startswith("|") and not _TABLE_RULE.search(text):
        text += "\n|" + "-|" * prose.removesuffix("|").count("|")
    return text
