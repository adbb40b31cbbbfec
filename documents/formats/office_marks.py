"""Marks that carry an office file's formatting through anydoc. They are Unicode noncharacters."""

import re

from lxml import etree

from documents.formats import notation

RAISED, LOWERED, END, SLIDE, STRUCK = "\ufdd0", "\ufdd1", "\ufdd2", "\ufdd3", "\ufdd4"

_OPENING = RAISED + LOWERED + STRUCK


def apply_marks(text: str) -> str:
    for mark in (RAISED, LOWERED, STRUCK):
        # An editor splits one exponent into several runs at will.
        text = re.sub(f"(?:{mark}[^{_OPENING}{END}]*{END})+", _written, text)
    return re.sub(f"[{_OPENING}{END}]", "", text)


def _written(runs: re.Match[str]) -> str:
    mark, text = runs[0][0], runs[0].replace(runs[0][0], "").replace(END, "")
    if mark == STRUCK:
        return notation.struck(text)
    before = runs.string[max(runs.start() - 2, 0) : runs.start()]
    after = runs.string[runs.end() : runs.end() + 2]
    # A whole line or cell is shifted only to line it up.
    if re.search(r"(?:\A|\n|[|#] )\Z", before) and re.match(r"\Z|\n| \|", after):
        return text
    return notation.raised(text) if mark == RAISED else notation.lowered(text)


def mark_for_shift(half_points: int) -> str:
    """Converters shift ordinary text by half a point."""
    return RAISED if half_points > 1 else LOWERED if half_points < -1 else ""


def wrap(element: etree._Element, mark: str) -> None:
    if mark and len(element):
        element.text = mark + (element.text or "")
        element[-1].tail = (element[-1].tail or "") + END
    elif mark and element.text:
        element.text = mark + element.text + END


def attribute(element: etree._Element | None, name: str) -> str:
    """Whatever its namespace."""
    attributes = () if element is None else element.items()
    return next((value for key, value in attributes if key.rpartition("}")[2] == name), "")


def is_on(switch: etree._Element | None) -> bool:
    return switch is not None and attribute(switch, "val") not in ("0", "false", "off")


def parse(content: bytes) -> etree._Element:
    return etree.fromstring(content, etree.XMLParser(resolve_entities=False))
