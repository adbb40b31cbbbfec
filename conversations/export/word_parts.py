"""What python-docx has no call for: footnotes, links, lists that count afresh, and right-to-left text."""

import re
from datetime import UTC, datetime
from itertools import count
from typing import Any
from unicodedata import bidirectional

import docx
from docx.enum.section import WD_ORIENTATION
from docx.enum.style import WD_STYLE_TYPE
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.oxml import OxmlElement, parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.parts.story import StoryPart
from docx.shared import Cm, Pt, RGBColor
from docx.text.paragraph import Paragraph
from docx.text.run import Run

_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_RIGHT_TO_LEFT = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufeff"
# From one such letter to the last before a Latin one, with the punctuation around them.
_RIGHT_TO_LEFT_RUN = re.compile(f"([^A-Za-z{_RIGHT_TO_LEFT}]{{0,9}}[{_RIGHT_TO_LEFT}][^A-Za-z]*)")
_SEPARATORS = "".join(
    f'<w:footnote w:type="{kind}" w:id="{id}"><w:p><w:r><w:{kind}/></w:r></w:p></w:footnote>'
    for id, kind in ((-1, "separator"), (0, "continuationSeparator"))
)


def element(name: str, *children: Any, **attributes: object) -> Any:
    made = OxmlElement(f"w:{name}", {qn(f"w:{key}"): str(value) for key, value in attributes.items()})
    made.extend(children)
    return made


def is_right_to_left(text: str) -> bool:
    """By its first letter, as a browser decides."""
    return next((each for each in map(bidirectional, text) if each in ("L", "R", "AL")), "L") != "L"


def has_right_to_left(text: str) -> bool:
    return bool(_RIGHT_TO_LEFT_RUN.search(text))


def set_up(paragraph: Paragraph, style: str = "", *, right_to_left: bool = False) -> Paragraph:
    """`style` is an id: python-docx searches all styles for a name, each time."""
    paragraph._p.style = style or None
    if right_to_left:
        paragraph._p.get_or_add_pPr().append(element("bidi"))
    return paragraph


def add_to_list(paragraph: Paragraph, list_id: int) -> None:
    paragraph._p.get_or_add_pPr().get_or_add_numPr().get_or_add_numId().val = list_id


def add_text(paragraph: Paragraph, text: str, style: str = "") -> list[Run]:
    """Word orders right-to-left text correctly only in runs that are marked so."""
    runs = []
    for place, piece in enumerate(_RIGHT_TO_LEFT_RUN.split(_NOT_IN_XML.sub(" ", text))):
        if piece:
            runs.append(paragraph.add_run(piece))
            runs[-1]._r.style = style or None
            runs[-1].font.rtl = True if place % 2 else None
    return runs


def add_link(paragraph: Paragraph, url: str) -> None:
    link = element("hyperlink")
    link.set(qn("r:id"), paragraph.part.relate_to(url, RELATIONSHIP_TYPE.HYPERLINK, is_external=True))
    link.extend([run._r for run in add_text(paragraph, url, "Hyperlink")])
    paragraph._p.append(link)


class WordFile:
    def __init__(self) -> None:
        self.document: Any = docx.Document()
        self._add_styles()
        properties, section = self.document.core_properties, self.document.sections[0]
        properties.author = properties.comments = ""
        properties.created = properties.modified = datetime.now(UTC)
        section.page_width, section.page_height = Cm(21), Cm(29.7)
        section.left_margin = section.right_margin = Cm(2.5)
        root = parse_xml(f"<w:footnotes {nsdecls('w', 'r')}>{_SEPARATORS}</w:footnotes>")
        main = self.document.part
        self._footnotes = StoryPart(
            PackURI("/word/footnotes.xml"), CONTENT_TYPE.WML_FOOTNOTES, root, main.package
        )
        main.relate_to(self._footnotes, RELATIONSHIP_TYPE.FOOTNOTES)
        separators = element("footnotePr", element("footnote", id=-1), element("footnote", id=0))
        self.document.settings.element.find(qn("w:compat")).addprevious(separators)
        self._footnote_ids, self._comment_ids, self._list_ids = count(1), count(1), count(100)

    def turn_sideways(self) -> None:
        section = self.document.sections[0]
        section.orientation = WD_ORIENTATION.LANDSCAPE
        section.page_width, section.page_height = Cm(29.7), Cm(21)
        section.left_margin = section.right_margin = Cm(1.5)

    def _add_styles(self) -> None:
        styles = self.document.styles
        styles["Normal"].font.name = styles["No Spacing"].font.name = "Calibri"
        tight = styles["No Spacing"].paragraph_format
        tight.space_before = tight.space_after = Pt(2)
        for name, size in (("Footnote Text", 8.5), ("Code Block", 9), ("Appendix Note", 8.5)):
            style = styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
            style.base_style, style.font.size = styles["Normal"], Pt(size)
            style.paragraph_format.space_after = Pt(2 if name == "Footnote Text" else 8)
        for name in ("Footnote Reference", "Comment Reference", "Hyperlink", "Code"):
            styles.add_style(name, WD_STYLE_TYPE.CHARACTER)
        styles["Footnote Reference"].font.superscript = True
        styles["Hyperlink"].font.color.rgb = RGBColor(0x0F, 0x6F, 0x68)
        styles["Code"].font.name = styles["Code Block"].font.name = "Consolas"

    def add_footnote(self, paragraph: Paragraph) -> tuple[Run, Paragraph]:
        """The reference in the text, and the note to write in."""
        id, reference = next(self._footnote_ids), paragraph.add_run()
        note = set_up(Paragraph(element("p"), self._footnotes), "FootnoteText")
        number = note.add_run()
        reference._r.style = number._r.style = "FootnoteReference"
        reference._r.append(element("footnoteReference", id=id))
        number._r.append(element("footnoteRef"))
        note.add_run(" ")
        self._footnotes.element.append(element("footnote", note._p, id=id))
        return reference, note

    def add_comment(self, first: Run, last: Run) -> Paragraph:
        """python-docx's own call reads every earlier comment each time."""
        id, comments = next(self._comment_ids), self.document.part._comments_part
        note = Paragraph(element("p"), comments)
        comments.element.append(element("comment", note._p, id=id, author="Citewell", initials="C"))
        first.mark_comment_range(last, id)
        return note

    def new_list(self, depth: int, start: int | None) -> int:
        """The id of a list that counts from `start`, or has bullets."""
        level = element(
            "lvl",
            element("start", val=1 if start is None else start),
            element("numFmt", val="bullet" if start is None else "decimal"),
            element("lvlText", val="•" if start is None else "%1."),
            element("pPr", element("ind", left=400 * (depth + 1), hanging=360)),
            ilvl=0,
        )
        id, numbering = next(self._list_ids), self.document.part.numbering_part.element
        numbering.insert(0, element("abstractNum", level, abstractNumId=id))
        numbering.append(element("num", element("abstractNumId", val=id), numId=id))
        return id
