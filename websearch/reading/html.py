"""The main text of an HTML page, without menus, adverts and comments."""

import lxml.etree
import lxml.html
import trafilatura

from orgs.text import storable
from websearch.reading.base import Document, Unreadable

NO_TEXT = "The page has no text. It may need JavaScript or a sign-in: print it to PDF from a browser."


def read(markup: str) -> Document:
    # Parsed here because trafilatura refuses a fragment that has no <html> around it.
    parser = lxml.html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    try:
        tree = lxml.html.document_fromstring(
            storable(markup.replace("\r\n", "\n").replace("\r", "\n")).encode(), parser
        )
    except lxml.etree.ParserError:
        raise Unreadable(NO_TEXT) from None
    title = tree.xpath("normalize-space((//title[not(ancestor::svg)])[1])") or tree.xpath("string(//h1)")
    lxml.etree.strip_elements(tree, "noscript", "template", with_tail=False)
    text = trafilatura.extract(tree, include_comments=False)
    if not text:
        raise Unreadable(NO_TEXT)
    return Document(str(title), text)
