"""Small operations on a parsed page."""

import re
from itertools import takewhile

from lxml import etree
from lxml.html import HtmlElement, defs

# Stands for a line break that must survive trafilatura, which removes control and private characters.
LINE_BREAK = "⮒"
IN_CONTENT = "ancestor::main or ancestor::article or ancestor::*[@role='main']"

_BLOCKS = defs.block_tags - {"del", "ins"} | {"br", "article", "section", "header", "footer", "main"}
_BLOCKS |= {"aside", "nav", "figure", "figcaption", "details", "summary", "option"}
_CONTAINERS = _BLOCKS - {"br"}
_NO_TEXT = {"script", "style", "head", "svg", "iframe", "rt", "rp"}
_HIDDEN = re.compile(r"display:\s*none|visibility:\s*hidden")


def visible_text(root: HtmlElement, skip: tuple[str, ...] = ()) -> str:
    """A line for each block. Hidden elements and those with a tag in `skip` are left out."""
    pieces = []
    walk = etree.iterwalk(root, events=("start", "end"))
    for event, element in walk:
        if element.tag in _BLOCKS:
            pieces.append("\n")
        if event == "end":
            pieces.append(_spaced(element.tail) if element is not root else "")
        elif element.tag in _NO_TEXT or element.tag in skip or (element is not root and is_hidden(element)):
            walk.skip_subtree()
        elif element.tag == "pre":
            pieces.append(("\n" + element.text_content().strip("\n")).replace("\n", LINE_BREAK))
            walk.skip_subtree()
        else:
            pieces.append(_spaced(element.text))
    lines = re.sub(f"(?<![ {LINE_BREAK}])  +", " ", "".join(pieces)).split("\n")
    return "\n".join(filter(None, map(str.strip, lines)))


def is_hidden(element: HtmlElement) -> bool:
    return element.get("hidden") not in (None, "until-found") or bool(
        _HIDDEN.search(element.get("style", ""))
    )


def is_inline(element: HtmlElement) -> bool:
    return next(element.iter(*_CONTAINERS), None) is None


def link_share(element: HtmlElement) -> float:
    linked = sum(len("".join(link.text_content().split())) for link in element.iter("a"))
    return linked / (len("".join(element.text_content().split())) or 1)


def set_text(element: HtmlElement, text: str, tag: str = "span") -> None:
    """Replaces the content. The attributes stay, because trafilatura judges by them."""
    del element[:]
    element.tag, element.text = tag, text


def as_block(element: HtmlElement) -> None:
    """Puts its first text in a paragraph, because trafilatura drops that of a <div>."""
    inline = list(takewhile(is_inline, element))
    element.tag = "p" if len(inline) == len(element) else "div"
    if element.tag == "div" and (inline or (element.text or "").strip()):
        paragraph = element.makeelement("p")
        paragraph.text, element.text = element.text, None
        paragraph.extend(inline)
        element.insert(0, paragraph)


def number(element: HtmlElement, attribute: str, default: int) -> int:
    digits = re.match(r"\s*-?[0-9]{1,9}", element.get(attribute, ""))
    return int(digits[0]) if digits else default


def _spaced(text: str | None) -> str:
    return re.sub(r"\s+", " ", text or "")
