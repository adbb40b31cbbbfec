"""What anydoc leaves out of an Excel sheet: its page headers and footers, and which cells are struck out."""

import re
from collections.abc import Callable
from copy import deepcopy
from xml.parsers import expat

from lxml import etree

from core.text import one_line
from documents.formats import notation
from documents.formats.office_marks import STRUCK, attribute, is_on, parse, wrap
from documents.formats.office_styles import mark_ooxml

# A font, a colour, a size, or a letter for a switch or a field such as the page's number.
_CODE = re.compile(r'&("[^"]*"|K[\dA-Fa-f+-]{6}|\d{1,3}|.)', re.S)
_SWITCHES = {"S": notation.struck, "X": notation.raised, "Y": notation.lowered}


class Workbook:
    def __init__(self, part: Callable[[str], etree._Element]) -> None:
        self.part = part
        links = {link.get("Id"): link.get("Target", "") for link in part("xl/_rels/workbook.xml.rels")}
        self.sheet_names = {
            links.get(attribute(sheet, "id"), "").rpartition("/")[2]: sheet.get("name", "")
            for sheet in part("xl/workbook.xml").iterfind("{*}sheets/{*}sheet")
        }
        styles = part("xl/styles.xml")
        fonts = enumerate(styles.iterfind("{*}fonts/{*}font"))
        struck = {str(number) for number, font in fonts if is_on(font.find("{*}strike"))}
        formats = enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
        self.struck_formats = {str(number) for number, each in formats if each.get("fontId") in struck}
        self.strings = part("xl/sharedStrings.xml").findall("{*}si") if self.struck_formats else []

    def marked(self, content: bytes) -> tuple[bytes, bytes]:
        """The sheet, and a copy in which each struck cell holds only the mark, or b"" if none is struck.

        A mark cannot be put into a number without losing its display format.
        """
        if not self.struck_formats and b"rPr>" not in content:
            return content, b""
        root = parse(content)
        cells = [each for each in root.iter("{*}c") if each.get("s", "0") in self.struck_formats]
        whole = [cell for cell in cells if "".join(cell.itertext()) and not self._mark_runs(cell)]
        mark_ooxml(root, {})
        content = etree.tostring(root, encoding="utf-8")
        for cell in whole:
            cell.set("t", "str")
            cell[:] = [cell.makeelement(cell.tag.removesuffix("c") + "v")]
            cell[0].text = STRUCK
        return content, etree.tostring(root, encoding="utf-8") if whole else b""

    def _mark_runs(self, cell: etree._Element) -> bool:
        """Whether it has runs. Only those without a font of their own take the cell's."""
        index = cell.findtext("{*}v", "") if cell.get("t") == "s" else ""
        if index.isdecimal() and int(index) < len(self.strings):
            string = deepcopy(self.strings[int(index)])
            string.tag, cell[:] = cell.tag.removesuffix("c") + "is", [string]
            cell.set("t", "inlineStr")
        runs = cell.findall("{*}is/{*}r")
        for run in runs:
            for text in run.iterfind("{*}t") if run.find("{*}rPr") is None else ():
                wrap(text, STRUCK)
        return bool(runs)


def margins_of(sheet: bytes) -> list[str]:
    """Raises ExpatError for a damaged sheet, which anydoc would skip in silence."""
    expat.ParserCreate().Parse(sheet, True)
    found = re.search(rb"<((?:\w+:)?headerFooter)\b[^<>]*(?<!/)>.*</\1>", sheet[-100_000:], re.S)
    if not found:
        return []
    margins = etree.fromstring(found[0], etree.XMLParser(recover=True, resolve_entities=False))
    return [line for margin in margins for line in _sections(margin.text or "")]


def _sections(coded: str) -> list[str]:
    """The left, middle and right texts."""
    first, *rest = _CODE.split(coded)
    sections, switches = [first], set[str]()
    for code, text in zip(rest[::2], rest[1::2], strict=True):
        if code in ("L", "C", "R"):
            sections.append("")
            switches.clear()
        switches ^= {code} & _SWITCHES.keys()
        text = f"&{text}" if code == "&" else text
        for switch in sorted(switches, reverse=True):
            text = _SWITCHES[switch](text)
        sections[-1] += text
    return list(map(one_line, sections))
