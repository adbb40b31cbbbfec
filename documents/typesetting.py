"""Untrusted LaTeX as the MathML that browsers show (MathML Core). It can set no colour, position or link."""

import re
import unicodedata
from contextlib import suppress
from html import escape, unescape
from itertools import pairwise
from xml.etree.ElementTree import Element, tostring

import nh3

MAX_LATEX = 2000
_MAX_DEPTH = 40

# A macro can double its length with each use.
_DEFINITION = re.compile(r"\\(?:def|newcommand|newenvironment|DeclareMathOperator)(?![A-Za-z])")
# What latex2mathml gets wrong, and what it gets right in its place.
_REWRITES = (
    (re.compile(r"(\\(?:begin|end))\{(?:align|aligned)\}"), r"\1{align*}"),
    (re.compile(r"(\\(?:begin|end))\{(?:gather\*?|gathered|multline\*?)\}"), r"\1{matrix}"),
    (re.compile(r"(\\(?:begin|end))\{dcases\}"), r"\1{cases}"),
    # Without a group, brackets grow as tall as the whole formula.
    (re.compile(r"\\begin\{[pbBvV]matrix\}"), r"{\g<0>"),
    (re.compile(r"\\end\{[pbBvV]matrix\}"), r"\g<0>}"),
    (re.compile(r"\\\\\[[\d.]+[a-z]{2}\]"), r"\\\\"),
    (re.compile(r"\\label\{[^{}]*\}"), ""),
    (re.compile(r"\\tag\b"), r"\\qquad\\tag"),
    (re.compile(r"\\mathrm\{"), r"\\mathrm{ "),
    (re.compile(r"\{,\}"), r"\\text{,}"),
    # Models mean a percentage, and a comment would hide the rest of the line.
    (re.compile(r"(?<!\\)%"), r"\\%"),
)
_CHILDREN = dict.fromkeys(("mfrac", "mroot", "msub", "msup", "munder", "mover"), 2) | {
    "msubsup": 3,
    "munderover": 3,
}
_LIMITS = ("lim", "max", "min", "sup", "inf")
_THIN = "0.167em"

_BOOLEAN = {"true", "false"}
_SPACES = {"0em", _THIN, "0.222em", "0.278em", "0.333em", "0.5em", "1em", "2em"}
_SIZES = {"1.2em", "1.623em", "2.047em", "2.470em"}
_VARIANTS = {"mathvariant": {"normal", "bold", "italic"}}
_ALLOWED: dict[str, dict[str, set[str]]] = {
    **{tag: {} for tag in (*_CHILDREN, "math", "mn", "mphantom", "mrow", "msqrt", "mtr")},
    "menclose": {"notation": {"box", "updiagonalstrike", "downdiagonalstrike", "horizontalstrike"}},
    "mfrac": {"linethickness": {"0"}},
    "mi": _VARIANTS,
    "mo": {
        **dict.fromkeys(("stretchy", "movablelimits", "largeop"), _BOOLEAN),
        **dict.fromkeys(("lspace", "rspace"), _SPACES),
        **dict.fromkeys(("minsize", "maxsize"), _SIZES),
        "form": {"prefix", "postfix"},
    },
    "mover": {"accent": _BOOLEAN},
    "mpadded": {},
    "mspace": {"width": _SPACES},
    "mstyle": {"displaystyle": _BOOLEAN, "scriptlevel": {"0", "1", "2"}},
    "mtable": {"displaystyle": _BOOLEAN, "columnlines": {"solid"}, "rowlines": {"solid"}},
    "mtd": {"columnalign": {"left", "right"}},
    "mtext": _VARIANTS,
}
_cleaner = nh3.Cleaner(tags=set(_ALLOWED), attributes={"*": set()}, tag_attribute_values=_ALLOWED)


def typeset(latex: str, *, display: bool, written: str) -> str | None:
    """None for LaTeX that is wrong or too long. `written` is kept for where MathML cannot go."""
    unescaped = re.sub(r"\\.", "", latex)
    if len(latex) > MAX_LATEX or _DEFINITION.search(latex) or unescaped.count("{") != unescaped.count("}"):
        return None
    for pattern, replacement in _REWRITES:
        latex = pattern.sub(replacement, latex)
    try:
        math = _converted(latex, display)
        mathml = _cleaner.clean(tostring(math, encoding="unicode", short_empty_elements=False))
    except Exception:  # latex2mathml's errors have no common base, and include IndexError and StopIteration.
        return None
    # A wide one scrolls, which the keyboard must be able to do.
    attributes = ' display="block" tabindex="0"' if display else ""
    return f'<math{attributes} alttext="{escape(written)}">{mathml.removeprefix("<math>")}'


def _converted(latex: str, display: bool) -> Element:
    from latex2mathml.converter import convert_to_element

    mode = "block" if display else "inline"
    math = convert_to_element(latex, display=mode)
    if math.find(".//mspace[@linebreak]") is not None:  # Browsers break lines only in a table.
        lines = "align*" if "&" in latex else "matrix"
        math = convert_to_element(rf"\begin{{{lines}}}{latex}\end{{{lines}}}", display=mode)
    _check(math)
    for element in math.iter():
        _mend_text(element)
    for element in math.iter():
        _mend_layout(element)
    return math


def _check(element: Element, depth: int = 0) -> None:
    """latex2mathml passes on what it does not understand."""
    is_unknown = element.tag == "mi" and re.fullmatch(r"\\.+|[&{}]", element.text or "")
    if is_unknown or depth > _MAX_DEPTH or len(element) != _CHILDREN.get(element.tag, len(element)):
        raise ValueError("This is not LaTeX that can be typeset.")
    for child in element:
        _check(child, depth + 1)


def _mend_text(element: Element) -> None:
    text = unescape(element.text or "")
    variant = element.get("mathvariant", "normal")
    if element.tag == "mtext":
        text = re.sub(r"\\([%&$#_])", r"\1", text)
    elif variant != "normal":
        text = "".join(_styled(character, variant) for character in text)
        del element.attrib["mathvariant"]
    if element.tag in ("mi", "mo") and re.fullmatch(r"[A-Za-z\s]{2,}", text):  # Such as sin.
        element.tag = "mo"
        element.attrib |= {"lspace": _THIN, "rspace": _THIN}
        if text in _LIMITS:
            element.set("movablelimits", "true")
    elif element.tag == "mi" and text in (":", ";", "±", "·", "⟹", "⟺", "⟶", "⟨", "⟩"):
        element.tag = "mo"
        element.set("stretchy", "false")
    elif element.tag == "mo" and text in ("|", "‖", "/"):
        element.attrib |= {"lspace": "0em", "rspace": "0em"}
    element.text = text


def _styled(character: str, variant: str) -> str:
    """Browsers have no bold or script mathematics but Unicode's own letters."""
    letter = re.sub("LATIN |GREEK |LETTER ", "", unicodedata.name(character, ""))
    style = variant.upper().replace("-ITALIC", " ITALIC")
    for name in (f"MATHEMATICAL {style} {letter}", f"{style} {letter}"):
        with suppress(KeyError):
            return unicodedata.lookup(name)
    return character


def _mend_layout(element: Element) -> None:
    if element.tag == "msub" and element[0].get("movablelimits"):
        element.tag = "munder"
    elif element.tag == "msup" and element[1].text in ("′", "″"):  # A prime is raised already.
        element.tag = "mrow"
    elif element.tag == "mover" and element[1].tag == "mo":
        element.set("accent", "true")
    elif element.tag == "mtable":
        for lines in ("columnlines", "rowlines"):  # A stylesheet can draw all or none.
            if "solid" in element.get(lines, ""):
                element.set(lines, "solid")
    for before, after in pairwise(element):
        if before.findtext("mtext") == "⧸" and after.text:  # \not
            before.clear()
            after.text = unicodedata.normalize("NFC", f"{after.text}\u0338")
        elif after.text == "−" and before.tag == "mo" and before.text not in tuple(")]}|‖!⟩"):
            after.set("form", "prefix")
