"""URLs that open a page at a passage: https://wicg.github.io/scroll-to-text-fragment/"""

import re
from urllib.parse import quote

# One term cannot span two blocks of a page, or the gaps and footnote numbers of a search result.
_BREAK = re.compile(r"\n|…|\.\.\.|\[\d+\]| [|·] ")
_EDGE_WORDS = 5


def text_fragment(url: str, passage: str) -> str:
    """Keeps the URL's own fragment, which a browser falls back on, and replaces any directive in it."""
    words = max(_BREAK.split(passage), key=len).split()
    if not words:
        return url
    # Match a long passage by its two ends, so that a small difference in the middle does not break the link.
    terms = [words] if len(words) <= 2 * _EDGE_WORDS else [words[:_EDGE_WORDS], words[-_EDGE_WORDS:]]
    directive = ",".join(
        quote(" ".join(term), safe="", errors="replace").replace("-", "%2D") for term in terms
    )
    page, _, fragment = url.partition("#")
    return f"{page}#{fragment.partition(':~:')[0]}:~:text={directive}"
