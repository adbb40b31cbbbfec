"""Numbers that a label assigns to a public register: of companies, VAT payers, books or products.

Many share a checksum with a private number, as a SIREN does with a Canadian SIN, so the label decides.
"""

import re

_LABELS = (
    r"sire[nt]|d-?u-?n-?s|vat(?: reg(?:istration)?)?|tva|btw|mwst"
    r"|ust\.?-?id|umsatzsteuer-?id(?:entifikations)?"
    r"|(?:partita |p\.? ?)iva|eori|(?:company|business|charity) reg(?:istration)?|companies house"
    r"|(?:enterprise|corporate|organi[sz]ation)(?= n[ou])|org(?:anisa[st][ij]ons)?(?=\.? ?n[ru])"
    r"|hr[ab]|kvk|kbo|ondernemings|cvr|nip|krs|regon|nipc|cnpj|abn|acn|nzbn|cik|npi"
    r"|isbn(?:-?1[03])?|issn|asin|ean|upc|gtin|barcode|pmid|oclc"
)
_GAP = r"(?:[ .-]{0,2}(?:numbers?|nummer|numero|nr|no|n ?°|id|is|ist|est)){0,3}[ .:=#\"'(-]{1,4}"
# Too short for a card number or, after a country code, for an IBAN. Not grouped as a US phone number or SSN.
_NUMBER = (
    r"(?!\d{3}[.-]\d{2,3}[.-]\d{4}\b)"
    r"(?:(?:[a-z]{1,3}-?|(?-i:[A-Z]{1,2}) )\d(?:[ .-]?\d){6,11}|\d(?:[ ./-]?\d){6,13})(?:b\d\d|[ -]?x)?"
)
_NINE_DIGITS = r"\d{3} ?\d{3} ?\d{3}"
# Only a year may follow: other digits would make it the start of a longer number.
_END = r"(?!\w|[./-]\d| (?!(?:19|20)\d\d\b)\d)"
_REGISTER_NUMBER = re.compile(
    rf"\b(?:(?:{_LABELS}){_GAP}{_NUMBER}"
    # These two can also come before a phone number, which is longer.
    rf"|(?:company|business|charity) (?:number|no|id){_GAP}(?:{_NINE_DIGITS}|\d{{4}} ?\d{{4}})"
    rf"|r\.?c\.?s\.?(?: (?-i:[A-Z])[a-z-]{{0,20}}){{0,2}} {_NINE_DIGITS}"
    rf"|(?<!\d ){_NINE_DIGITS} r\.?c\.?s){_END}",
    re.I | re.A,
)


def mask_register_numbers(text: str) -> str:
    """Overwrites each number and its label with "~", so that offsets into the text stay valid."""
    return _REGISTER_NUMBER.sub(lambda match: "~" * len(match[0]), text)
