"""Which elements of a page or an EPUB its styles raise, lower or strike out."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.S)
_PROPERTY = re.compile(
    r"(?<![\w-])(text-decoration|vertical-align|position|top|bottom|font-size)(?:-line)?\s*:\s*([^;!]*)"
)
_SIMPLE_SELECTOR = re.compile(r"[\w.#\s>-]{1,200}")
_NAME = re.compile(r"[.#]?[\w-]+")
_RELATIVE_LENGTH = re.compile(r"(-?\d*\.?\d+)(r?em|ex|%)")
# A page's linked style sheets are not fetched, but these classes say what they do.
_WELL_KNOWN = """
    .line-through, .text-decoration-line-through, .strikethrough, .strike-through, .text-strike
        { text-decoration: line-through }
    .superscript, .align-super { vertical-align: super }
    .subscript, .align-sub { vertical-align: sub }"""


class _Rule(NamedTuple):
    priority: tuple[int, ...]
    # The names that the element must have, then those of its ancestors.
    steps: list[set[str]]
    properties: dict[str, str]


def names_of(tag: str, classes: str, id: str = "") -> set[str]:
    """As a selector writes them."""
    return {tag, f"#{id}", *(f".{name}" for name in classes.split())}


class StyleSheet:
    """Only selectors of tags, classes, ids and their nesting count."""

    def __init__(self, css: str) -> None:
        self.css = css
        self.rules: defaultdict[str, list[_Rule]] = defaultdict(list)
        for order, block in enumerate(_COMMENT.sub("", _WELL_KNOWN + css).split("}")):
            before, _, declarations = block.rpartition("{")
            properties = _properties(declarations)
            for selector in re.split("[{;]", before)[-1].split(",") if properties else ():
                steps = [set(_NAME.findall(step)) for step in selector.replace(">", " ").split()][::-1]
                if _SIMPLE_SELECTOR.fullmatch(selector.strip()) and steps and steps[0]:
                    priority = (selector.count("#"), selector.count("."), order)
                    self.rules[min(steps[0])].append(_Rule(priority, steps, properties))
        # Most elements can be passed over by their names.
        self.telling = {
            name for name, rules in self.rules.items() if any(_tags(rule.properties) for rule in rules)
        }

    def tags_for(self, names: set[str], style: str, ancestors: Iterable[set[str]]) -> list[str]:
        """Which of `sup`, `sub` and `s` the element looks like. The nearest ancestor comes first."""
        properties = _properties(style)
        if names.isdisjoint(self.telling) and not _tags(properties):
            return []
        lineage = list(ancestors)
        rules = (rule for name in names for rule in self.rules.get(name, ()))
        for rule in sorted(rules, key=lambda rule: rule.priority, reverse=True):
            if rule.steps[0] <= names and _is_within(rule.steps[1:], iter(lineage)):
                properties = rule.properties | properties
        return _tags(properties)


def _is_within(steps: list[set[str]], ancestors: Iterator[set[str]]) -> bool:
    return all(any(step <= names for names in ancestors) for step in steps)


def _properties(declarations: str) -> dict[str, str]:
    return {name: value.strip() for name, value in _PROPERTY.findall(declarations.lower())}


def _tags(properties: dict[str, str]) -> list[str]:
    tags = ["s"] if "line-through" in properties.get("text-decoration", "") else []
    align, size = properties.get("vertical-align", ""), properties.get("font-size", "")
    rise: float = {"super": 1, "sub": -1}.get(align, 0)
    # Text of full size is shifted only to line it up.
    if not rise and (0 < _ems(size) < 1 or "small" in size):
        rise = 1 if align in ("top", "text-top") else _ems(align)
        if properties.get("position") == "relative":
            rise += _ems(properties.get("bottom", "")) - _ems(properties.get("top", ""))
    return [*tags, "sup" if rise > 0 else "sub"] if rise else tags


def _ems(length: str) -> float:
    found = _RELATIVE_LENGTH.fullmatch(length[:20])
    return float(found[1]) / (100 if found[2] == "%" else 1) if found else 0
