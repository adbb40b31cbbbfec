"""A reply as a Word file: citations are footnotes, doubts are comments, and an appendix has the evidence."""

from collections import defaultdict
from collections.abc import Sequence
from io import BytesIO
from itertools import product, zip_longest

from docx.shared import Cm
from docx.text.paragraph import Paragraph
from docx.text.run import Run
from markdown_it.tree import SyntaxTreeNode

from conversations.export.handout import Handout, Reference
from conversations.export.word_parts import (
    WordFile,
    add_link,
    add_text,
    add_to_list,
    element,
    has_right_to_left,
    is_right_to_left,
    set_up,
)
from conversations.models import Reply
from core.text import one_line
from documents import citing
from documents.claims import attach_claims
from documents.markdown import parse

# The font's attributes for each kind of emphasis. Word keeps them apart for scripts such as Arabic.
_EMPHASIS = {"strong": ("bold", "cs_bold"), "em": ("italic", "cs_italic"), "s": ("strike",)}
MOST_UPRIGHT_COLUMNS = 6
_ALIGNMENTS = {"text-align:center": 1, "text-align:right": 2}


def as_word(reply: Reply) -> bytes:
    tokens = parse(reply.text, {"markers": len(reply.sources)})
    attach_claims(tokens, reply.claims)
    writer, output = _Writer(reply), BytesIO()
    for warning in writer.handout.warnings:
        writer.paragraph(warning, "IntenseQuote")
    writer.blocks(SyntaxTreeNode(tokens).children)
    writer.comments()
    writer.appendix()
    writer.document.save(output)
    return output.getvalue()


class _Writer:
    def __init__(self, reply: Reply) -> None:
        self.reply, self.handout, self.file = reply, Handout(reply), WordFile()
        self.document, self.is_mirrored = self.file.document, is_right_to_left(reply.text)
        self.runs_of_claim: defaultdict[int | None, list[Run]] = defaultdict(list)
        # Blocks go in before this one: python-docx would search the whole body for the place.
        self.end: Paragraph = self.document.add_paragraph()

    def new_paragraph(self, style: str, text: str) -> Paragraph:
        # In an Arabic answer, a line may start with a name in Latin letters.
        is_mirrored = is_right_to_left(text) or (self.is_mirrored and has_right_to_left(text))
        return set_up(self.end.insert_paragraph_before(), style, right_to_left=is_mirrored)

    def paragraph(self, text: str, style: str = "") -> Paragraph:
        paragraph = self.new_paragraph(style, text)
        add_text(paragraph, text)
        return paragraph

    def blocks(
        self, nodes: Sequence[SyntaxTreeNode], style: str = "", depth: int = 0, list_id: int = 0
    ) -> None:
        """With `list_id`, they are one item of that list."""
        for node in nodes:
            if node.type in ("paragraph", "heading"):
                name = f"Heading{node.tag[1]}" if node.type == "heading" else style
                paragraph = self.new_paragraph(name, node.children[0].content)
                if list_id and node is nodes[0]:
                    add_to_list(paragraph, list_id)
                elif depth:
                    paragraph.paragraph_format.left_indent = Cm(0.7 * depth)
                self.inline(paragraph, node.children[0].children)
            elif node.type in ("bullet_list", "ordered_list"):
                start = int(node.attrs.get("start", 1)) if node.type == "ordered_list" else None
                id = self.file.new_list(depth, start)
                for item in node.children:
                    self.blocks(item.children, "ListParagraph", depth + 1, id)
            elif node.type == "blockquote":
                self.blocks(node.children, "Quote", depth + 1)
            elif node.type == "table":
                self.table([row for section in node.children for row in section.children])
            elif node.type in ("fence", "code_block"):
                self.paragraph(node.content.rstrip("\n"), "CodeBlock")

    def table(self, rows: list[SyntaxTreeNode]) -> None:
        if len(rows[0].children) > MOST_UPRIGHT_COLUMNS:
            self.file.turn_sideways()
        table = self.document.add_table(0, len(rows[0].children), "Table Grid")
        self.end._p.addprevious(table._tbl)
        is_mirrored = is_right_to_left("".join(cell.children[0].content for cell in rows[0].children))
        table._tbl.bidiVisual_val = is_mirrored or None
        for node in rows:
            row, is_heading = table.add_row(), node is rows[0]
            if is_heading:
                row._tr.get_or_add_trPr().append(element("tblHeader"))
            for cell, content in zip(row.cells, node.children, strict=True):
                paragraph = set_up(cell.paragraphs[0], "NoSpacing", right_to_left=is_mirrored)
                paragraph.alignment = _ALIGNMENTS.get(str(content.attrs.get("style")))  # type: ignore[assignment]
                self.inline(paragraph, content.children[0].children, ("strong",) if is_heading else ())
        self.new_paragraph("NoSpacing", "")

    def inline(
        self, paragraph: Paragraph, nodes: Sequence[SyntaxTreeNode], emphasis: tuple[str, ...] = ()
    ) -> None:
        for node, following in zip_longest(nodes, nodes[1:]):
            precedes_marker = following is not None and following.type == "marker"
            if node.type == "marker":
                self.footnote(paragraph, node)
                add_text(paragraph, "," if precedes_marker else "", "FootnoteReference")
            elif node.type == "link":
                self.inline(paragraph, node.children, emphasis)
                # As text: only a source is known to be a real address.
                is_bare = "".join(each.content for each in node.children if each.token) == node.attrs["href"]
                add_text(paragraph, "" if is_bare else f" ({node.attrs['href']})")
            elif not node.token:
                self.inline(paragraph, node.children, (*emphasis, node.type))
            else:
                text = "\n" if node.type.endswith("break") else node.content
                runs = add_text(
                    paragraph,
                    text.rstrip(" ") if precedes_marker else text,
                    "Code" if node.type == "code_inline" else "",
                )
                for run, kind in product(runs, emphasis):
                    for name in _EMPHASIS[kind]:
                        setattr(run.font, name, True)
                self.runs_of_claim[node.meta.get("claim")] += runs

    def footnote(self, paragraph: Paragraph, marker: SyntaxTreeNode) -> None:
        index, number = marker.meta.get("claim"), int(marker.content)
        claim = None if index is None else self.reply.claims[index]
        page = citing.page_of(self.reply.sources[number - 1], marker.meta["page"], claim)
        run, note = self.file.add_footnote(paragraph)
        self.runs_of_claim[index].append(run)
        _add_reference(note, self.handout.reference(number, page))

    def comments(self) -> None:
        for claim in self.handout.noted:
            if runs := self.runs_of_claim[claim.index]:
                add_text(self.file.add_comment(runs[0], runs[-1]), claim.remark)

    def appendix(self) -> None:
        if not self.reply.claims:
            return
        self.paragraph(
            "Appendix: the evidence for each claim", "Heading1"
        ).paragraph_format.page_break_before = True
        for summary in self.handout.summary:
            self.paragraph(summary)
        id = self.file.new_list(0, 1)
        for entry in self.handout.entries:
            claim = entry.claim
            first = self.paragraph(claim.stored["text"], "NoSpacing")
            add_to_list(first, id)
            lines = [first, self.paragraph(claim.finding, "NoSpacing")]
            for run in lines[-1].runs:
                run.bold = True
            if claim.stored["passage"]:
                lines.append(self.paragraph(f"“{one_line(claim.stored['passage'])}”", "NoSpacing"))
            for reference in entry.references:
                lines.append(self.new_paragraph("AppendixNote", ""))
                _add_reference(lines[-1], reference)
            for line in lines[1:]:
                line.paragraph_format.left_indent = Cm(0.7)
            for line in lines[:-1]:
                line.paragraph_format.keep_with_next = True


def _add_reference(paragraph: Paragraph, reference: Reference) -> None:
    add_text(paragraph, f"{reference.title}, ")
    if reference.url:
        add_link(paragraph, reference.url)
    add_text(paragraph, f"{', ' if reference.url else ''}{reference.details}.")
    add_text(paragraph, reference.hash_line and f"\n{reference.hash_line}")
