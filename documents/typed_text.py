"""What a person typed, as HTML. It is not Markdown: only its code and its known addresses stand out."""

import re
from collections.abc import Collection
from html import escape

from documents.listings import MAX_COLOURED, language_of, listing
from documents.markdown import link_addresses

# People open a fence in the middle of a line, and close it at the end of one, or never.
_CODE = re.compile(
    r"\n?(?<!`)(?P<fence>`{3,}+)(?P<info>[^\s`]*+)[ \t]*+\n"
    r"(?P<block>.*?)(?:(?<!`)(?P=fence)`*+[ \t]*+(?:\n|\Z)|\Z)"
    r"|(?<!`)(?P<ticks>`++)(?P<inline>[^`\n]++)(?P=ticks)(?!`)",
    re.S,
)


def render_typed(text: str, addresses: Collection[str] = ()) -> str:
    text = text.replace("\r\n", "\n")
    parts, position = [], 0
    for match in _CODE.finditer(text):
        parts.append(link_addresses(text[position : match.start()], addresses))
        if match["fence"]:
            # A message is rendered each time it is shown, so the limit is for all its code together.
            code, colour = match["block"].removesuffix("\n") + "\n", match.end() <= MAX_COLOURED
            parts.append(listing(code, language_of(match["info"]), colour=colour))
        else:
            parts.append(f"<code>{escape(match['inline'])}</code>")
        position = match.end()
    return "".join([*parts, link_addresses(text[position:], addresses)])
