"""Marks the text that is raised, lowered or struck out, by its own formatting or by a style."""

import re
from bisect import bisect
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import accumulate

from lxml import etree

from documents.formats.css import StyleSheet, names_of
from documents.formats.office_marks import (
    END,
    LOWERED,
    RAISED,
    STRUCK,
    attribute,
    is_on,
    mark_for_shift,
    wrap,
)

# Styles can be based on each other in a circle.
MAX_STYLE_DEPTH = 20

Styles = Mapping[str, etree._Element]

_RTF_SCRIPT = re.compile(
    rb"(?<!\\)\\(super|sub|up|dn)(\d{0,4})\b(?:\\(?!nosupersub|plain|up0|dn0|u-?\d)[a-z]+-?\d*+|\s)*+"
    rb"((?:[^\\{}]|\\'\w\w|\\u-?\d+)+)"
)
_TAG = re.compile(r"<(/?)([\w:]++)([^<>]*)>")
_ATTRIBUTE = re.compile(r"""\s(class|style|id)\s*=\s*("[^"]*"|'[^']*')""")
_INLINE = ("span", "a", "i", "b", "em", "strong", "small", "font", "sup", "sub")


def styles_in(root: etree._Element, group: str = ".") -> dict[str, etree._Element]:
    styles = root.iterfind(f"{group}/{{*}}style")
    return {attribute(style, "styleId") or attribute(style, "name"): style for style in styles}


def mark_ooxml(root: etree._Element, styles: Styles) -> bool:
    """Also removes hidden text, and returns whether there was any."""
    has_hidden = False
    for own in root.findall(".//{*}r/{*}rPr"):
        inherited = _lineage(attribute(own.find("{*}rStyle"), "val"), styles)
        looks = [*(look for style in inherited for look in style.iterfind("{*}rPr")), own]
        settings = {etree.QName(each).localname: each for look in looks for each in look.iterfind("{*}*")}
        for text in own.itersiblings("{*}t"):
            if is_on(settings.get("vanish")):
                text.text, has_hidden = "", True
            wrap(text, _ooxml_mark(settings, own.get("baseline", "0")))
            # anydoc sees struck text in all but a workbook.
            if "spreadsheetml" in own.tag and is_on(settings.get("strike")):
                wrap(text, STRUCK)
    return has_hidden


def _ooxml_mark(settings: Styles, baseline: str) -> str:
    """Word and Excel name the position. PowerPoint gives an offset, and so may Word."""
    position, shift = (attribute(settings.get(name), "val") for name in ("vertAlign", "position"))
    if position == "subscript" or baseline.startswith("-"):
        return LOWERED
    if position == "superscript" or baseline.strip("0%"):
        return RAISED
    found = re.match(r"-?\d{1,4}", shift)
    return mark_for_shift(int(found[0]) * (2 if shift.endswith("pt") else 1)) if found else ""


def mark_opendocument(root: etree._Element, named: Styles) -> None:
    styles = {**named, **styles_in(root, "{*}automatic-styles")}

    @cache
    def setting(style: str, name: str) -> str:
        values = [attribute(each.find("{*}text-properties"), name) for each in _lineage(style, styles)]
        return next(filter(None, reversed(values)), "")

    for span in root.iter("{*}span"):
        position = setting(attribute(span, "style-name"), "text-position")
        if position and not position.startswith("0"):
            wrap(span, LOWERED if position.startswith(("sub", "-")) else RAISED)
    lines = {
        style: setting(style, "text-line-through-style") or setting(style, "text-line-through-type")
        for style in styles
    }
    struck = {style for style, line in lines.items() if line not in ("", "none")}
    for sheet in root.iterfind("{*}body/{*}spreadsheet/{*}table") if struck else ():
        for cell, style in _cell_styles(sheet):
            for paragraph in cell.iterfind("{*}p"):
                for span in paragraph.iterfind("{*}span"):
                    own = attribute(span, "style-name")
                    if own in struck and style not in struck:
                        wrap(span, STRUCK)
                    elif style in struck and lines.get(own) == "none":
                        span.text, span.tail = END + (span.text or ""), STRUCK + (span.tail or "")
                wrap(paragraph, STRUCK if style in struck else "")


def _cell_styles(sheet: etree._Element) -> Iterator[tuple[etree._Element, str]]:
    """A cell without a style has its column's."""

    def width(element: etree._Element) -> int:
        return int(attribute(element, "number-columns-repeated") or 1)

    columns = list(sheet.iter("{*}table-column"))
    ends = list(accumulate(map(width, columns)))
    defaults = [*(attribute(column, "default-cell-style-name") for column in columns), ""]
    for row in sheet.iter("{*}table-row"):
        cells = row.findall("{*}*")
        for cell, start in zip(cells, accumulate(map(width, cells), initial=0), strict=False):
            yield cell, attribute(cell, "style-name") or defaults[bisect(ends, start)]


def _lineage(name: str, styles: Styles) -> list[etree._Element]:
    """The style, after those that it is based on."""
    lineage: list[etree._Element] = []
    while name and (style := styles.get(name)) is not None and len(lineage) < MAX_STYLE_DEPTH:
        lineage.insert(0, style)
        name = attribute(style.find("{*}basedOn"), "val") or attribute(style, "parent-style-name")
    return lineage


def mark_rtf(data: bytes) -> bytes:
    def marked(match: re.Match[bytes]) -> bytes:
        mark = mark_for_shift(int(match[2] or 6) * (1 if match[1] in (b"super", b"up") else -1))
        if not mark:
            return match[0]
        start, end = (b"{\\uc0\\u%d }" % ord(each) for each in (mark, END))
        return match[0].removesuffix(match[3]) + start + match[3] + end

    return _RTF_SCRIPT.sub(marked, data)


def mark_xhtml(content: bytes, book_styles: StyleSheet) -> bytes:
    """Tag by tag, because many books are not well-formed XML."""
    markup = content.decode("latin-1")
    own = "".join(re.findall(r"<style\b[^<>]*>([^<]*)", markup))
    sheet = StyleSheet(book_styles.css + own) if own else book_styles
    opened: list[tuple[str, set[str], str]] = []

    def ancestors() -> Iterator[set[str]]:
        return (names for _, names, _ in reversed(opened))

    def marked(match: re.Match[str]) -> str:
        closes, tag, rest = match.groups()
        if closes:
            while opened:
                name, _, mark = opened.pop()
                if name == tag:
                    return f"&#{ord(END)};{match[0]}" if mark and tag != "tr" else match[0]
        if closes or rest.endswith("/"):
            return match[0]
        values = {name: value[1:-1] for name, value in _ATTRIBUTE.findall(rest)}
        names = names_of(tag, values.get("class", ""), values.get("id", ""))
        looks = [tag, *sheet.tags_for(names, values.get("style", ""), ancestors())]
        outer = opened[-1][2] if opened else ""
        mark = ""
        if tag in _INLINE:
            mark = RAISED if "sup" in looks else LOWERED if "sub" in looks else ""
            mark = "" if mark == outer and tag != "sup" else mark
        # anydoc sees struck text in all but rows and cells.
        elif tag in ("tr", "td", "th") and ("s" in looks or outer == STRUCK):
            mark = STRUCK
        opened.append((tag, names, mark))
        return f"{match[0]}&#{ord(mark)};" if mark and tag != "tr" else match[0]

    return _TAG.sub(marked, markup).encode("latin-1")
