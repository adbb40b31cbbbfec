"""Turns the styles that carry meaning into the tags that mean the same."""

from lxml.html import HtmlElement

from documents.formats.css import StyleSheet, names_of
from documents.formats.html_tree import is_inline


def styles_to_tags(tree: HtmlElement) -> None:
    sheet = StyleSheet("\n".join(style.text or "" for style in tree.iter("style")))
    for element in tree.xpath("//body//*[@class or @style or @id][not(self::sup or self::sub)]"):
        names = _names(element)
        tags = sheet.tags_for(names, element.get("style", ""), map(_names, element.iterancestors()))
        # Without its style, $29 and 99 cents would read as $2999.
        if not tags and ".cents" in names and element.text_content().isdecimal():
            tags = ["sup"]
        for tag in tags:
            # A block or a cell cannot be raised: there, `vertical-align` is layout.
            if tag == "s" or is_inline(element):
                _wrap_text(element, tag)


def _names(element: HtmlElement) -> set[str]:
    return names_of(element.tag, element.get("class", ""), element.get("id", ""))


def _wrap_text(element: HtmlElement, tag: str) -> None:
    """Each run of text by itself, so that the rows and paragraphs inside stay what they are."""
    children, wrapper = list(element), element.makeelement(tag)
    wrapper.text, element.text = element.text, None
    element.insert(0, wrapper)
    for child in children:
        if is_inline(child):
            wrapper.append(child)
        else:
            _wrap_text(child, tag)
            wrapper = element.makeelement(tag)
            wrapper.text, child.tail = child.tail, None
            child.addnext(wrapper)
    for wrapper in element.findall(tag):
        if not wrapper.text_content().strip():
            wrapper.drop_tag()
