"""Writes a page's tables as rows before trafilatura sees them: it shifts or parts their cells."""

from itertools import pairwise

from lxml.html import HtmlElement

from documents.formats import notation
from documents.formats.html_tree import (
    LINE_BREAK,
    as_block,
    is_hidden,
    link_share,
    number,
    set_text,
    visible_text,
)

MAX_COLUMN_SPAN = 100
MAX_LINK_SHARE = 0.8


def write_tables(tree: HtmlElement) -> None:
    layouts = {table for table in tree.iter("table") if _is_layout(table)}
    for table in reversed(list(tree.iter("table"))):
        if table in layouts:
            for part in list(table.iter("table", "thead", "tbody", "tfoot", "tr", "th", "td", "caption")):
                as_block(part)
            continue
        rows = [row for row in table.xpath(".//tr[not(parent::tfoot)]") if not is_hidden(row)]
        rows += table.xpath("tfoot/tr")
        lines = [*map(visible_text, table.iter("caption")), notation.table(_grid(rows), _heading_rows(rows))]
        set_text(table, "\n".join(["", *lines, ""]).replace("\n", LINE_BREAK), "p")
        # trafilatura would drop a paragraph of the class "share-prices" as a sharing button.
        for name in ("class", "id"):
            table.attrib.pop(name, None)


def _is_layout(table: HtmlElement) -> bool:
    if table.get("role") in ("presentation", "none") or not table.xpath("(./tr | ./*/tr)/*[2]"):
        return True
    if table.xpath("(./tr | ./*/tr)/th[normalize-space()]"):
        return False
    # Without headings, it takes little to show that a table only arranges the page or its menu.
    is_menu = link_share(table) > MAX_LINK_SHARE
    return is_menu or bool(table.xpath(".//table | .//h1 | .//h2 | .//pre | .//td/p[3] | .//td/br[6]"))


def _heading_rows(rows: list[HtmlElement]) -> int:
    if in_head := sum(row.getparent().tag == "thead" for row in rows):
        return in_head
    # Without a <thead>, a heading goes on only below merged cells, which the next row divides.
    for count, (above, row) in enumerate(pairwise(rows), 1):
        if row.xpath("td[normalize-space()]") or not above.xpath("*[@colspan > 1 or @rowspan > 1]"):
            return count
    return 1


def _grid(rows: list[HtmlElement]) -> list[list[str]]:
    grid: list[dict[int, str]] = [{} for _ in rows]
    for index, row in enumerate(rows):
        column = 0
        for cell in row.xpath("td | th"):
            while column in grid[index]:
                column += 1
            text = visible_text(cell).replace(LINE_BREAK, " ")
            width = min(max(number(cell, "colspan", 1), 1), MAX_COLUMN_SPAN)
            height = max(number(cell, "rowspan", 1), 0) or len(rows)
            repeated = text if len(text) <= notation.MAX_REPEATED else ""
            for covered in grid[index : index + height]:
                covered.update(dict.fromkeys(range(column, column + width), repeated))
            grid[index][column] = text
    return [[cells.get(column, "") for column in range(max(cells, default=-1) + 1)] for cells in grid]
