"""Checks a claim's quotations against its sources."""

import re

from conversations.claims.source import Comparison
from documents.words import words_of

_QUOTATION = re.compile(r'["“„«]([^"“”„«»]+)["”“»]')
_OMISSION = re.compile(r"…|\.\.\.|\[[^\[\]]*\]")
_SHORTEST_QUOTATION = 4  # fewer words in quotation marks are a title or a term


def quotation_doubt(comparison: Comparison) -> str:
    for quotation in _QUOTATION.findall(comparison.claim.text):
        for words in map(words_of, _OMISSION.split(quotation)):
            wording = " ".join(words).casefold()
            if len(words) >= _SHORTEST_QUOTATION and not any(
                wording in s.wording for s in comparison.sources
            ):
                return "The quotation is not in the source."
    return ""
