"""The main text of an HTML page, without menus, adverts and comments."""

import lxml.etree
import lxml.html
import trafilatura

from core.text import storable
from documents.base import DocumentText, UnreadableDocument

NO_TEXT = "The page has no text. It may need JavaScript or a sign-in: print it to PDF from a browser."


def read(markup: str) -> DocumentText:
    # Parsed here because trafilatura refuses a fragment that has no <html> around it.
    parser = lxml.html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    markup = storable(markup.replace("\r\n", "\n").replace("\r", "\n"))
    try:
        tree = lxml.html.document_fromstring(markup.encode(), parser)
    except lxml.etree.ParserError:
        raise UnreadableDocument(NO_TEXT) from None
    title = tree.xpath("normalize-space((//title[not(ancestor::svg)])[1])") or tree.xpath("string(//h1)")
    _prepare_for_extraction(tree)
    text = trafilatura.extract(tree, include_comments=False)
    if not text:
        raise UnreadableDocument(NO_TEXT)
    return DocumentText(str(title), (text,))


def _prepare_for_extraction(tree: lxml.html.HtmlElement) -> None:
    # A short <noscript> asks for JavaScript. A long one is the page itself, as on many forums.
    for element in tree.xpath("//noscript[string-length(normalize-space()) > 300]"):
        element.tag = "div"
    lxml.etree.strip_elements(tree, "noscript", "template", with_tail=False)
    # trafilatura drops buttons, but a button in a heading is the question of an FAQ entry.
    for heading in list(tree.iter("h2", "h3", "h4", "h5", "h6", "dt")):
        lxml.etree.strip_tags(heading, "button")
    # On a short page trafilatura keeps the menus too. A <nav> that was never closed holds the page itself.
    for menu in tree.xpath("//nav[not(.//main or .//article or .//h1 or .//p)]"):
        menu.drop_tree()
