"""Renders Markdown with [n] citation markers as HTML. Only known URLs become links."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence
from html import escape
from itertools import pairwise
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline, emphasis
from markdown_it.token import Token

from core.addresses import Address, find_addresses, parse_address
from documents import citing, formulas
from documents.claims import LABELS, StoredClaim, attach_claims, state_of
from documents.listings import language_of, listing
from documents.typesetting import typeset

NEW_TAB = 'target="_blank" rel="noopener noreferrer"'

_MARKER = re.compile(r"\[([1-9][0-9]{0,2})\]( \(pp?\. ?([0-9]{1,6})[0-9–, -]{0,20}\))?")
_TIMES = re.compile(r"(?<=[\d)])\*(?=[\d(])")
_BOLD = re.compile(r"(?<=[^\s*])\*\*+(?=[^\s*])")
_BREAK = re.compile(r"<br ?/?>", re.I)


def _read_marker(state: StateInline, silent: bool) -> bool:
    match = _MARKER.match(state.src, state.pos, state.posMax)
    if not match or int(match[1]) > state.env.get("markers", 0):
        return False
    if not silent:
        marker = state.push("marker", "", 0)
        marker.content, marker.info = match[1], match[2] or ""
        marker.meta["page"] = int(match[3]) if match[3] else None
    state.pos = match.end()
    return True


def _read_times(state: StateInline, silent: bool) -> bool:
    """In 5*3*2 the asterisks are no emphasis, which would show it as 532."""
    if not _TIMES.match(state.src, state.pos, state.posMax):
        return False
    if not silent:
        state.pending += "*"
    state.pos += 1
    return True


def _read_bold(state: StateInline, silent: bool) -> bool:
    """CommonMark wants a space after **注意：**, but Chinese, Japanese and Korean put none there."""
    match = state.src[state.pos] == "*" and _BOLD.match(state.src, state.pos, state.posMax + 1)
    if not match:
        return False
    neighbours = state.src[match.start() - 1] + state.src[match.end()]
    if "W" not in map(unicodedata.east_asian_width, neighbours) or not emphasis.tokenize(state, silent):
        return False
    for delimiter in state.delimiters[-len(match[0]) :]:
        delimiter.open = delimiter.close = True
    return True


def _break_lines_in_cells(state: StateCore) -> None:
    """A table's cell has no other way to write a line break than <br>."""
    for parent, token in pairwise(state.tokens):
        if parent.tag in ("td", "th") and token.children and "<" in token.content:
            token.children = [piece for child in token.children for piece in _split_at_breaks(child)]


def _split_at_breaks(token: Token) -> Iterator[Token]:
    if token.type != "text":
        yield token
        return
    for index, line in enumerate(_BREAK.split(token.content)):
        if index:
            yield Token("hardbreak", "br", 0)
        yield token.copy(content=line)


def new_parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False, "breaks": True})
    parser.inline.ruler.before("emphasis", "times", _read_times)
    parser.block.ruler.before("lheading", "formula", formulas.read_paragraph_with_formula)
    return parser.enable(["table", "strikethrough"]).disable(["reference", "image"])


_markdown = new_parser()
_markdown.inline.ruler.before("link", "marker", _read_marker)
_markdown.inline.ruler.before("escape", "formula", formulas.read_formula)
_markdown.inline.ruler.before("emphasis", "bold", _read_bold)
_markdown.core.ruler.after("inline", "cell_breaks", _break_lines_in_cells)
parse = _markdown.parse


def render(
    text: str,
    sources: Sequence[dict[str, Any]] = (),
    addresses: Collection[str] = (),
    claims: Sequence[dict[str, Any]] = (),
) -> str:
    tokens = parse(text, {"markers": len(sources)})
    known = {*addresses, *(source["url"] for source in sources)}
    attach_claims(tokens, claims)
    for token in tokens:
        if token.children:
            marked = _marked(_with_formulas(token.children), claims)
            token.children = list(_with_links(marked, sources, known, claims))
        elif token.type in ("fence", "code_block"):
            token.type, token.content = "html_block", _code_block(token.content, language_of(token.info))
        elif alignment := token.attrs.pop("style", None):
            # The content security policy allows no style attribute.
            token.attrs["class"] = str(alignment).replace("text-align:", "align-")
        elif token.type == "table_open":
            token.attrs["tabindex"] = "0"
    return _markdown.renderer.render(tokens, _markdown.options, {})


def _code_block(code: str, language: str) -> str:
    math = language == "math" and typeset(code, display=True, written=f"$${code.strip()}$$")
    return f"<p>{math}</p>\n" if math else f"{listing(code, language)}\n"


def _with_formulas(tokens: list[Token]) -> Iterator[Token]:
    ends_line = False
    for token in tokens:
        if token.type == "formula":
            math = formulas.as_mathml(token.content)
            ends_line = bool(math) and formulas.is_display(token.content)
            token.type, token.content = ("math", math) if math else ("text", token.content)
            yield token
        else:
            if not (ends_line and token.type == "softbreak"):
                yield token
            ends_line = False


def _marked(tokens: Iterable[Token], claims: Sequence[StoredClaim]) -> Iterator[Token]:
    """Each run of a judged claim's text gets an element, as the claim may start or end inside another."""
    for token in tokens:
        index = token.meta.get("claim") if token.type in ("text", "code_inline", "math") else None
        if index is None or (state := state_of(claims[index])) == "unconfirmed":
            yield token
        else:
            yield from (_html(f'<span class="claim {state}">'), token, _html("</span>"))


def _with_links(
    tokens: Iterable[Token], sources: Sequence[dict[str, Any]], known: set[str], claims: Sequence[StoredClaim]
) -> Iterator[Token]:
    target: str | None = None
    label: list[Token] = []
    for token in tokens:
        if token.type == "math":
            token.type = "html_inline"
        if token.type == "link_open":
            target, label = str(token.attrs["href"]), []
        elif token.type == "link_close":
            yield from _link(label, target or "", known)
            target = None
        elif target is not None:
            label.append(_html(f"[{token.content}]{token.info}") if token.type == "marker" else token)
        elif token.type == "marker":
            index = token.meta.get("claim")
            claim = None if index is None else claims[index]
            yield _marker_link(sources[int(token.content) - 1], token.meta["page"], index, claim)
            if token.info:
                yield _html(f'<span class="cited-page">{token.info}</span>')
        elif token.type == "text" and "://" in token.content:
            yield _html(link_addresses(token.content, known))
        else:
            yield token


def _marker_link(
    source: dict[str, Any], named: int | None, index: int | None, claim: StoredClaim | None
) -> Token:
    number, state = source["number"], state_of(claim) if claim else "unconfirmed"
    page = citing.page_of(source, named, claim)
    is_quoted = claim and claim["passage_source"] == number and claim.get("page") == page
    url = (claim["link"] if claim and is_quoted else "") or citing.link(source, page)
    name = (
        f"Source {number}: {citing.label(source, page)} ({source['site'] or citing.origin(source).lower()})"
    )
    if state != "unconfirmed":
        name += f". {LABELS[state]}."
    attributes = [
        'class="cite"' if state == "unconfirmed" else f'class="cite {state}"',
        f'href="{escape(url)}" {NEW_TAB}' if url else 'role="button" tabindex="0"',
        f'aria-label="{escape(name)}"',
    ]
    if claim:
        attributes.append(f'data-claim="{index}"')
    if page:
        attributes.append(f'data-page="{page}"')
    return _html(f"<a {' '.join(attributes)}>{number}</a>")


def _link(label: list[Token], target: str, known: set[str]) -> list[Token]:
    address = _known_address(target, known)
    is_bare = "".join(token.content for token in label if token.type != "html_inline") == target
    if not address:
        return label if is_bare else [*label, _html(escape(f" ({target})"))]
    if is_bare:
        return [_html(_bare_link(address))]
    host = f' <span class="host">({escape(address.host)})</span>'
    return [_html(f'<a href="{escape(address.url)}" {NEW_TAB}>'), *label, _html(f"{host}</a>")]


def link_addresses(text: str, known: Collection[str]) -> str:
    """Plain text as HTML, with the known addresses as links."""
    html, position = "", 0
    for start, found in find_addresses(text):
        if address := _known_address(found, known):
            html += escape(text[position:start]) + _bare_link(address)
            position = start + len(found)
    return html + escape(text[position:])


def _known_address(url: str, known: Collection[str]) -> Address | None:
    address = parse_address(url)
    return address if address and address.url in known else None


def _bare_link(address: Address) -> str:
    return f'<a href="{escape(address.url)}" {NEW_TAB}>{escape(address.url)}</a>'


def _html(content: str) -> Token:
    return Token("html_inline", "", 0, content=content)
