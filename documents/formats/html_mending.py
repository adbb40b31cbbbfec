"""Rewrites the markup that trafilatura would drop or glue together as text that it keeps."""

import re

from lxml import etree
from lxml.html import HtmlElement

from documents.formats import mathml, notation
from documents.formats.html_content import keep_boxes
from documents.formats.html_styles import styles_to_tags
from documents.formats.html_tree import IN_CONTENT, as_block, number, set_text, visible_text

_INLINE_NOTATION = {
    "sup": notation.raised,
    "sub": notation.lowered,
    "s": notation.struck,
    "del": notation.struck,
    "strike": notation.struck,
}
_DIALOGS = "//*[self::dialog or @role='dialog' or @role='alertdialog' or @aria-modal='true']"
_CONSENT_BOX = re.compile(
    r"(cookie|consent|gdpr)[-_]?(banner|bar|box|consent|notice|popup)|onetrust|cookiebot", re.I
)
_IN_A_SENTENCE = "ancestor::p or ancestor::td or ancestor::th or ancestor::dt or ancestor::summary"


def mend(tree: HtmlElement) -> None:
    styles_to_tags(tree)
    _remove_what_is_not_content(tree)
    _write_formulas(tree)
    _write_pictures(tree)
    _keep_controls(tree)
    _write_inline_markup(tree)
    _number_lists(tree)
    keep_boxes(tree)
    _keep_loose_text(tree)
    _indent_listings(tree)


def _remove_what_is_not_content(tree: HtmlElement) -> None:
    # A short <noscript> asks for JavaScript. A long one is the page itself, as on many forums.
    for element in tree.xpath("//noscript[string-length(normalize-space()) > 300]"):
        element.tag = "div"
    etree.strip_elements(tree, "noscript", "template", with_tail=False)
    boxes = []
    for box in tree.iter("div", "section"):
        if not _CONSENT_BOX.search(f"{box.get('id')} {box.get('class')}"):
            continue
        # A section about consent has nothing to press. trafilatura too would drop it for its name.
        if box.xpath(f"({IN_CONTENT}) and not(.//button or .//input or .//a[@href='#' or @role='button'])"):
            box.attrib.pop("class", None)
            if name := box.attrib.pop("id", None):
                box.addprevious(box.makeelement("a", {"name": name}))
        else:
            boxes.append(box)
    # An element that was never closed holds the page itself.
    for element in [*tree.xpath(_DIALOGS), *tree.xpath("//nav[not(.//p or .//h1)]"), *boxes]:
        if element.tag not in ("html", "body") and not element.xpath(".//main | .//article"):
            set_text(element, "")


def _write_formulas(tree: HtmlElement) -> None:
    for math in list(tree.iter("math")):
        # KaTeX and Wikipedia hide the MathML, and show a drawn copy beside it.
        wrapper = math.getparent()
        if wrapper is not None and wrapper.tag == "span":
            for copy in wrapper.xpath("following-sibling::*[1][@aria-hidden='true']"):
                copy.drop_tree()
                wrapper.attrib.clear()
        set_text(math, mathml.formula(math))
    for script in tree.xpath("//script[starts-with(@type, 'math/tex')]"):
        set_text(script, f"${script.text_content().strip()}$")


def _write_pictures(tree: HtmlElement) -> None:
    etree.strip_tags(tree, "picture", "source")
    for figure in list(tree.iter("figure", "figcaption", "summary")):
        as_block(figure)
    for image in tree.xpath("//img[normalize-space(@alt)]"):
        # A picture that leads to another page is a teaser or a button.
        if all(map(_opens_a_picture, image.iterancestors("a"))):
            stands_alone = (
                image.getparent().tag in ("div", "section", "article", "main")
                and not (image.tail or "").strip()
            )
            set_text(image, f" {notation.picture(image.get('alt'))} ", "p" if stands_alone else "span")
    # In a comparison table, an icon is often the whole answer.
    for icon in tree.xpath("//*[@aria-label or @title or self::svg][ancestor::td]"):
        label = icon.get("aria-label") or icon.get("title") or icon.findtext("title")
        if label and (icon.tag == "svg" or not icon.text_content().strip()):
            set_text(icon, f" {notation.picture(label)} ")


def _opens_a_picture(link: HtmlElement) -> bool:
    return bool(re.search(r"\.(?:png|jpe?g|gif|webp|svg)\b", link.get("href", ""), re.I))


def _keep_controls(tree: HtmlElement) -> None:
    etree.strip_tags(tree, "time", "output", "marquee", "blink")
    # A button in a heading is the question of an FAQ entry.
    for element in list(tree.iter("button", "label", "input", "select")):
        if not element.xpath(
            f"{_IN_A_SENTENCE} or ancestor::h2 or ancestor::h3 or ancestor::h4 or ancestor::h5"
        ):
            continue
        if element.tag == "select":
            set_text(element, element.xpath("string(.//option[@selected])") or element.findtext("option", ""))
        elif element.tag != "input":
            element.tag = "span"
            element.attrib.pop("class", None)
        elif element.get("type") in ("checkbox", "radio"):
            set_text(element, notation.checkbox("checked" in element.attrib))
        elif element.get("type") not in ("hidden", "password"):
            set_text(element, element.get("value", ""))


def _write_inline_markup(tree: HtmlElement) -> None:
    for twice in tree.xpath(
        "//*[self::s or self::del or self::strike]//*[self::s or self::del or self::strike]"
    ):
        twice.tag = "span"
    # Innermost first, for an exponent that has an exponent.
    for element in reversed(list(tree.iter(*_INLINE_NOTATION))):
        written = _INLINE_NOTATION[element.tag](visible_text(element))
        spaced = element.text_content()
        set_text(
            element, (" " if spaced[:1].isspace() else "") + written + (" " if spaced[-1:].isspace() else "")
        )


def _keep_loose_text(tree: HtmlElement) -> None:
    # Outside the main content, this would bring in more boilerplate than text.
    for element in [each for each in tree.iter("div", "form") if each.xpath(IN_CONTENT)]:
        as_block(element)


def _indent_listings(tree: HtmlElement) -> None:
    """Or a comment in one would be taken for a heading."""
    for listing in tree.iter("pre"):
        if re.search(r"(?m)^#", code := listing.text_content()):
            set_text(listing, re.sub(r"(?m)^(?=.)", " ", code), "pre")


def _number_lists(tree: HtmlElement) -> None:
    for numbered in tree.iter("ol"):
        items = numbered.findall("li")
        step = -1 if "reversed" in numbered.attrib else 1
        value = number(numbered, "start", 1 if step == 1 else len(items))
        for item in items:
            value = number(item, "value", value)
            # The number must share a line with the item's first words.
            while (
                len(item) and not (item.text or "").strip() and item[0].tag in ("p", "div", "h2", "h3", "h4")
            ):
                item = item[0]
            item.text = (
                f"{notation.list_number(value, numbered.get('type', '1'))} {(item.text or '').lstrip()}"
            )
            value += step
