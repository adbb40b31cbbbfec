"""Keeps the content that trafilatura takes for boilerplate: cards, notes, prices and the page's heading."""

import re
from copy import deepcopy

from lxml import etree
from lxml.html import HtmlElement

from documents.formats.html_anchors import without_marks
from documents.formats.html_tree import IN_CONTENT, LINE_BREAK, as_block, link_share, set_text, visible_text

MAX_CARD, MAX_PRICE_LINE = 300, 60
MAX_LINK_SHARE = 0.3

_NOTE = re.compile(r"\b(?:warning|caution|danger|important|note|notice|alert|callout|admonition)\b", re.I)
_CURRENCY = r"(?:[$€£¥₹₩₪₺₽元円]|\b(?:USD|EUR|GBP|CHF|CAD|AUD|kr|zł)\b)"
_PRICE = re.compile(rf"{_CURRENCY}\W{{0,2}}\d[\d.,]*|(?<![\d.,])\d[\d.,]*+\s?{_CURRENCY}")
_NOT_THE_PAGES_OWN = re.compile(r"(?<![a-z])(?:comments?|related|sidebar|ads?|cart)(?![a-z])", re.I)


def keep_boxes(tree: HtmlElement) -> None:
    for box in tree.xpath(f"//*[self::aside or self::div or self::section or self::p][{IN_CONTENT}]"):
        is_note = bool(_NOTE.search(f"{box.get('class')} {box.get('role')}"))
        is_card = box.tag == "div" and box.xpath("h2 | h3 | h4") and len(visible_text(box)) < MAX_CARD
        if (is_note or is_card or box.tag == "aside") and link_share(box) <= MAX_LINK_SHARE:
            # trafilatura drops any short box that has a link.
            for link in box.iter("a"):
                link.tag = "span"
            if box.tag == "aside":
                as_block(box)
            if is_note:
                box.attrib.pop("class", None)


def with_prices(text: str, tree: HtmlElement) -> str:
    """All of the content instead of `text`, if that lacks a price: a price list looks like a menu."""
    if not _PRICE.search(tree.text_content()):
        return text
    content = deepcopy(next(iter(tree.xpath("//main | //*[@role='main']")), tree))
    for box in content.xpath(".//*[self::div or self::section or self::ol or self::ul][not(.//h1)]"):
        if _NOT_THE_PAGES_OWN.search(f"{box.get('id')} {box.get('class')}"):
            set_text(box, "")
    if content.tag == "html":
        etree.strip_elements(content, "aside", with_tail=False)
        for margin in content.xpath("//footer[not(ancestor::section or ancestor::article or ancestor::li)]"):
            set_text(margin, "")
    everything = visible_text(content, skip=("nav", "select", "title"))
    lines = without_marks(everything).replace(LINE_BREAK, "\n").splitlines()
    kept = "".join(without_marks(text).split())
    prices = (line for line in lines if len(line) <= MAX_PRICE_LINE and _PRICE.search(line))
    return text if all("".join(line.split()) in kept for line in prices) else everything


def with_heading(text: str, tree: HtmlElement) -> str:
    """One that is above <main>, or that says more than the title. A heading that links home is a logo."""
    if not text or re.search(r"(?m)^# ", text):
        return text
    title = without_marks(tree.xpath("normalize-space(//title)"))
    for h1 in tree.xpath("//h1[not(ancestor::nav or (.//a | ancestor::a)[@href='/'])]"):
        heading = visible_text(h1)
        words = without_marks(heading).lstrip("# ")
        is_above = h1.xpath("following::main")
        if words and words not in without_marks(text).splitlines() and (is_above or words not in title):
            return f"{heading}\n{text}"
    return text
