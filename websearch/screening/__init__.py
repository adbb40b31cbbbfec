"""Takes private details out of a search query. The caller limits a query to 2,000 characters."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from websearch.screening import checksums, keys, labels, phones, terms
from websearch.screening.copied import ConfidentialTexts
from websearch.screening.lookalikes import mask_lookalikes
from websearch.screening.registers import mask_register_numbers
from websearch.screening.text import Detection, NormalizedText, normalized_lower

KINDS = {
    "email": "an e-mail address",
    "phone": "a phone number",
    "card": "a card number",
    "bank": "a bank account number",
    "national_id": "a national identity number",
    "secret": "a key, token or password",
    "birth_date": "a date of birth",
    "reference": "an order, account or similar number",
    "private_term": "a private term",
    "copied_text": "text copied from a file or from knowledge",
}

# A removal joins the text around it, which may form a new detail. After this many rounds, drop the query.
MAX_ROUNDS = 5

_FILLER = re.compile(
    r"a|an|and|are|at|for|from|her|his|i|in|is|it|me|my|of|on|or|our|s|the|their|to|was|what|who|with"
    r"|am|das|der|die|ist|meine?|und|von|de|du|est|et|la|le|ma|mon|di|e|il|mi[ao]?|el|es|y"
    r"|e?mail|address|call|contact|api|key|token|bearer|password|credit|n|no|nr|number|nummer|numero|id"
)


@dataclass(frozen=True, slots=True)
class Screened:
    text: str
    """What may be searched for: the query itself if nothing was removed, "" if nothing useful is left."""
    removed: tuple[str, ...]
    """Keys of KINDS, each once."""


def screen(
    query: str, *, private_terms: Sequence[str] = (), confidential: ConfidentialTexts | None = None
) -> Screened:
    """`query` without its private details. Screening the result again removes nothing."""
    documents = confidential or ConfidentialTexts()
    text, kinds = query, set[str]()
    for _ in range(MAX_ROUNDS):
        normalized = NormalizedText(text)
        found = _unify_kinds(_find(normalized.text, private_terms, documents))
        if not found:
            break
        kinds.update(each.kind for each in found)
        text = _tidy(normalized.without(found))
    else:
        text = ""
    if kinds and not _is_worth_searching(text):
        text = ""
    return Screened(text, tuple(kind for kind in KINDS if kind in kinds))


def is_private_site(
    site: str, *, private_terms: Sequence[str], confidential: ConfidentialTexts | None = None
) -> bool:
    """Whether naming `site` to a provider would give away something that `screen` removes."""
    spellings = {site, ".".join(_decode_punycode(label) for label in site.lower().split("."))}
    # The digits of 4111-1111.1111-1111.example are one number.
    spellings |= {re.sub(r"[._-]", " ", name) for name in spellings}
    return any(
        screen(name, private_terms=private_terms, confidential=confidential).removed for name in spellings
    )


def _decode_punycode(label: str) -> str:
    if label.startswith("xn--"):
        with suppress(UnicodeError):
            return label[4:].encode().decode("punycode")
    return label


def _find(text: str, private_terms: Sequence[str], documents: ConfidentialTexts) -> Iterator[Detection]:
    """Yields the most reliable detections first, because overlapping ones take the kind of the first."""
    yield from documents.find(text)
    yield from keys.find(text)
    if re.search(r"[0-9]", text):
        numbers = mask_register_numbers(text)
        yield from labels.find(numbers)
        yield from checksums.find_unambiguous(numbers)
        yield from phones.find_unambiguous(numbers)
        # Many numbers pass a short checksum or a numbering plan by chance, so context counts for the rest.
        numbers = mask_lookalikes(numbers)
        yield from checksums.find_national(numbers)
        yield from phones.find_national(numbers)
    yield from terms.find(text, private_terms)


def _unify_kinds(detections: Iterator[Detection]) -> list[Detection]:
    """Gives each detection the kind of the earlier detection that it overlaps, if any."""
    kind_at: dict[int, str] = {}
    merged = []
    for start, end, kind in detections:
        kind = next((kind_at[index] for index in range(start, end) if index in kind_at), kind)
        kind_at.update(dict.fromkeys(range(start, end), kind))
        merged.append(Detection(start, end, kind))
    return merged


def _tidy(text: str) -> str:
    """Drops the stray quotes, brackets and commas that a removal left behind."""
    text = re.sub(r"""[(\[<"'“] {1,3}[)\]>"'”]""", " ", text)
    return " ".join(word for word in text.split() if word.strip(",;:.#=?!™®")).strip(",;: ")


def _is_worth_searching(text: str) -> bool:
    words = re.findall(r"[^\W\d_]+", labels.ANY_LABEL.sub(" ", normalized_lower(text)))
    return not all(_FILLER.fullmatch(word) for word in words)
