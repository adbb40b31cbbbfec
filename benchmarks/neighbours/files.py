"""Large, valid texts and files."""

import random
import string
import textwrap
import zipfile
from functools import cache
from io import BytesIO
from itertools import accumulate

from tests.fakes import files

# Nearly a whole passage, so that 175 MB stay within an agent's 200,000.
PARAGRAPH_LENGTH = 895


@cache
def _paragraphs() -> list[str]:
    """Made-up words, as unevenly common as real ones."""
    chance = random.Random(0)
    words = ["".join(chance.choices(string.ascii_lowercase, k=chance.randint(3, 9))) for _ in range(30_000)]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    texts = (" ".join(chance.choices(words, cum_weights=weights, k=250)) for _ in range(3000))
    return [text[: PARAGRAPH_LENGTH - 2] + ".\n" for text in texts]


def text(length: int) -> str:
    return "".join(random.Random(length).choices(_paragraphs(), k=length // PARAGRAPH_LENGTH))


def pdf(pages: int) -> bytes:
    page = textwrap.fill(text(4 * PARAGRAPH_LENGTH), 80)
    return files.pdf(*(f"Page {number}\n{page}" for number in range(pages)))


def word(xml_bytes: int) -> bytes:
    """Mostly formatting, as a much-edited document is."""
    run = b'<w:r><w:rPr><w:b/><w:i/><w:sz w:val="22"/></w:rPr><w:t>a</w:t></w:r>'
    paragraph = b"<w:p>" + run * 20 + b"</w:p>"
    body = b"<w:body>" + paragraph * (xml_bytes // len(paragraph))
    saved = BytesIO()
    with (
        zipfile.ZipFile(BytesIO(files.word())) as empty,
        zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as large,
    ):
        for name in empty.namelist():
            large.writestr(name, empty.read(name).replace(b"<w:body>", body))
    return saved.getvalue()
