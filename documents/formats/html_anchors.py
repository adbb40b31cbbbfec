"""Finds where each `#fragment` leads, by a mark that travels through the extraction with the text."""

import re

from lxml import etree
from lxml.html import HtmlElement

_MARK = re.compile(r"⦃([0-9]{1,9})⦄")


def mark_anchors(tree: HtmlElement) -> dict[str, list[str]]:
    """Marks the first text at or after each target. Returns the fragments that each mark stands for."""
    fragments: dict[str, list[str]] = {}
    waiting: list[str] = []
    for event, element in etree.iterwalk(tree, events=("start", "end")):
        if event == "start":
            waiting += filter(None, (element.get("id"), element.get("name") if element.tag == "a" else None))
        side = "text" if event == "start" else "tail"
        if side == "text" and element.tag in ("script", "style", "title"):
            continue
        if waiting and (text := getattr(element, side) or "").strip():
            mark, indent = str(len(fragments)), len(text) - len(text.lstrip())
            fragments[mark], waiting = waiting, []
            setattr(element, side, f"{text[:indent]}⦃{mark}⦄{text[indent:]}")
    return fragments


def without_marks(text: str) -> str:
    return _MARK.sub("", text)


def find_anchors(marked: str, fragments: dict[str, list[str]]) -> dict[str, int]:
    """Each fragment's offset in the text without marks: the start of its line."""
    anchors: dict[str, int] = {}
    offset = 0
    for line in marked.split("\n"):
        for mark in _MARK.findall(line):
            for fragment in fragments.get(mark, ()):
                anchors.setdefault(fragment, offset)
        offset += len(without_marks(line)) + 1
    return anchors
