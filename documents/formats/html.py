"""The main text of an HTML page, without menus, adverts and comments."""

import re
from contextlib import suppress
from urllib.parse import urldefrag, urljoin

import lxml.etree
import lxml.html
import trafilatura

from core.text import storable
from documents.base import DocumentText, PageMoved, UnreadableDocument
from documents.formats.html_anchors import find_anchors, mark_anchors, without_marks
from documents.formats.html_content import with_heading, with_prices
from documents.formats.html_mending import mend
from documents.formats.html_tables import write_tables
from documents.formats.html_tree import LINE_BREAK, visible_text
from documents.formats.notation import tidy

NO_TEXT = "The page has no text. It may need JavaScript or a sign-in: print it to PDF from a browser."
# trafilatura cannot tell the content of a page this short, and drops or splits its lines.
SHORT_PAGE = 600
# A longer delay is a periodic reload or a session's timeout.
MAX_REFRESH_SECONDS = 30

_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_NOT_CONTENT = ("nav", "aside", "footer", "button", "select")
_REFRESH = re.compile(r"""\s*(\d{1,9})[\d.]*[\s;,]+(?:url\s*=\s*)?(['"]?)(.+?)\2\s*""", re.I)
# lxml parses these characters, but refuses to write them back into the tree.
_NOT_WRITABLE = re.compile(
    r"&#0*(?:[1-8]|1[124-9]|2\d|3[01]|6553[45])(?!\d);?|&#x0*(?:[1-8bcef]|1[\da-f]|fff[ef])(?![\da-f]);?|[\ufffe\uffff]",
    re.I,
)
_PLACEHOLDER = re.compile(
    r"\W*(?:(?:loading|please wait|just a moment|one moment|redirecting|cargando|chargement|wird geladen"
    r"|読み込み中|加载中)(?:\W*$|[\w ,]{0,30}(?:\.\.\.|…)\W*$)"
    r"|.{0,80}\b(?:enable|turn on|requires?|needs?) javascript\b.{0,80}$)",
    re.I,
)


def read(markup: str, url: str = "") -> DocumentText:
    """Raises PageMoved if the page at `url` only forwards to another."""
    tree = _parse(markup)
    title = tree.xpath("normalize-space((//title[not(ancestor::svg)])[1])") or tree.xpath("string(//h1)")
    mend(tree)
    target = _refresh_target(tree, url) if url else ""
    fragments = mark_anchors(tree)
    write_tables(tree)
    marked = _main_text(tree)
    text = without_marks(marked)
    if target and len(text) < SHORT_PAGE:
        raise PageMoved(target)
    if _is_placeholder(text):
        raise UnreadableDocument(NO_TEXT)
    return DocumentText(str(title), (text,), anchors=find_anchors(marked, fragments))


def _parse(markup: str) -> lxml.html.HtmlElement:
    # Parsed here because trafilatura refuses a fragment that has no <html> around it.
    parser = lxml.html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    markup = storable(markup.replace("\r\n", "\n").replace("\r", "\n"))
    markup = _NOT_WRITABLE.sub("", markup)
    try:
        return lxml.html.document_fromstring(markup.encode(), parser)
    except lxml.etree.ParserError:
        raise UnreadableDocument(NO_TEXT) from None


def _refresh_target(tree: lxml.html.HtmlElement, url: str) -> str:
    for meta in tree.iter("meta"):
        is_refresh = meta.get("http-equiv", "").lower() == "refresh"
        found = _REFRESH.fullmatch(meta.get("content", "").strip()) if is_refresh else None
        if found and int(found[1]) <= MAX_REFRESH_SECONDS:
            with suppress(ValueError):
                target = urljoin(urljoin(url, tree.xpath("string(//base/@href)")), found[3])
                return target if urldefrag(target).url != urldefrag(url).url else ""
    return ""


def _main_text(tree: lxml.html.HtmlElement) -> str:
    for heading in tree.iter(*_HEADINGS):
        # trafilatura would take the id "shared-memory", made from the heading, for a sharing button's.
        for named in heading.xpath(".//*[@id] | parent::section[@id]"):
            if _letters(named.get("id")) in _letters(heading.text_content()):
                del named.attrib["id"]
        for inner in heading.iter("br", "div", "p"):
            inner.tag, inner.tail = "span", f" {inner.tail or ''}"
        if heading.text_content().strip():
            heading.text = f"{'#' * int(heading.tag[1])} {(heading.text or '').lstrip()}"
    text = visible_text(tree, skip=_NOT_CONTENT)
    if len(text) > SHORT_PAGE or _is_placeholder(without_marks(text)):
        text = trafilatura.extract(tree, include_comments=False) or ""
    text = with_heading(with_prices(text, tree), tree)
    # trafilatura puts a dash before every list item, also one that is numbered, a heading or a table.
    text = re.sub(f"(?m)^ *- (?=#+ |{LINE_BREAK})", "", text)
    text = re.sub(r"(?m)^( *)- (?=(?:⦃\d+⦄)?(?:\d+|[a-zA-Z]|[ivxIVX]+)\. )", r"\1", text)
    return tidy(re.sub(r"\n{3,}", "\n\n", text.replace(LINE_BREAK, "\n")))


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text.lower()))


def _is_placeholder(text: str) -> bool:
    """Whether there is nothing but a request to wait or to turn JavaScript on, under any headings."""
    if len(text) > SHORT_PAGE:
        return False
    lines = [line for line in text.splitlines() if line]
    others = [line for line in lines if not _PLACEHOLDER.match(line)]
    if len(others) == len(lines):
        return not lines
    return all(line.startswith(("#", "[picture: ")) for line in others)
