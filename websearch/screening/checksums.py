"""Card, bank and national identity numbers without a label, known by their shape and checksum."""

import re
from collections.abc import Iterator
from functools import cache
from importlib import import_module

from websearch.screening.text import Detection

# Pairs of a shape and the python-stdnum module that validates it (None: the shape alone decides).
# In a shape, 9 is a digit, A a letter and X either; a space is an optional separator, and - a required one.
# Separators are required where bare digits would more often be a public number that passes by chance.
_BANK_NUMBERS = [
    ("9999 9999 99 9999999999", "es.ccc"),
    ("9999999 9 9999999999999 9", "ar.cbu"),
    ("99-9999-9999999-99", "nz.bankaccount"),
    ("99-9999-9999999-999", "nz.bankaccount"),
    ("9999-99-99999", "no.kontonr"),
    ("99999 99999 99999999999 99", None),  # a French RIB
    ("99-99-99-99999999", None),  # a British sort code and account
    ("99999999-99-99-99", None),
]
_NATIONAL_IDS = [
    ("999-99-9999", None),  # a US social security or taxpayer number
    ("999-999-999", "ca.sin"),
    ("999-999-999", "au.tfn"),
    ("999-999-999", "pt.nif"),
    ("999 999 999", "nl.bsn"),
    ("9999 99 999", "nl.bsn"),
    ("99999999-9", "il.idnr"),
    ("999 999 9999", "gb.nhs"),
    ("99 999 999 999", "de.idnr"),
    ("999 999 999 99", "de.idnr"),
    ("9 99 99 9X 999 999 99", "fr.nir"),
    ("AAA AAA XXAXX AXXXA", "it.codicefiscale"),
    ("99 999 999 A", "es.dni"),
    ("A 9 999 999 A", "es.nie"),
    ("999 9999 9999 99", "ch.ssn"),
    ("9999-999999", "at.vnr"),
    ("99 99 99 999 99", "be.nn"),
    ("99999999999", "pl.pesel"),
    ("999999 9999", "se.personnummer"),
    ("99999999 9999", "se.personnummer"),
    ("999999 999 99", "no.fodselsnummer"),
    ("999999 9999", "dk.cpr"),
    ("999999-999X", "fi.hetu"),
    ("999999A999X", "fi.hetu"),
    ("9999999 A", "ie.pps"),
    ("9999999 AA", "ie.pps"),
    ("999999 9999", "cz.rc"),
    ("9999999999999", "ro.cnp"),
    ("9999999999", "bg.egn"),
    ("99999999999", "hr.oib"),
    ("99999999999", "ee.ik"),
    ("99999999999", "gr.amka"),
    ("99999999999", "tr.tckimlik"),
    ("999999999999", "ru.inn"),
    ("999 999 999 99", "br.cpf"),
    ("99 99999999 9", "ar.cuit"),
    ("99 999 999-X", "cl.rut"),
    ("9 999 999-X", "cl.rut"),
    ("AAAA 999999 AAAAAA X9", "mx.curp"),
    ("9999 9999 9999", "in_.aadhaar"),
    ("AAAAA9999A", "in_.pan"),
    ("999999 99999999 999X", "cn.ric"),
    ("9999-9999-9999", "jp.in_"),
    ("999999 9999999", "kr.rrn"),
    ("9-9999-99999-99-9", "th.pin"),
    ("999999-99-9999", "my.nric"),
    ("99999-9999999-9", "pk.cnic"),
    ("999999 9999 99 9", "za.idnr"),
    ("99999999 9 AA9", "pt.cc"),
    ("9999999999999999", "id.nik"),
    ("999-999-999-99", None),  # a Russian insurance number
    ("999-9999-9999999-9", None),  # an Emirates ID
    ("9999-99999-9", None),  # an Australian Medicare number
]
_SYMBOLS = {"9": r"\d", "A": "[A-Z]", "X": r"[A-Z\d]", " ": "[ ./-]?", "-": "[ ./-]"}
# Boundaries, so that part of a longer name, version or decimal fraction does not match.
START, END = r"(?<![A-Z\d])(?<!\d[./-])", r"(?![A-Z\d]|[./-]\d)"

_FLAGS = re.I | re.A
# python-stdnum has no check for the British, Singaporean or Hong Kong numbers.
_LETTERED_ID = re.compile(
    rf"{START}(?:(?!KB)[A-Z]{{2}}(?:[ -]?\d\d){{3}}[ -]?[A-D]|[STFGM]\d{{7}}[A-Z]"
    rf"|[A-Z]{{1,2}}\d{{6}}\([\dA]\)){END}",
    _FLAGS,
)
_IBAN = re.compile(rf"{START}(?=([A-Z]{{2}} ?\d\d(?:[ .-]?[A-Z\d]){{11,30}}))", _FLAGS)
_CARD_SHAPES = (
    r"\d{13,19}",
    r"\d{4}(?:[ .-]{1,3}\d{4}){3}",
    r"\d{4}(?:[ .-]\d{4}){3}[ .-]\d{3}",
    r"\d{4}[ .-]\d{6}[ .-]\d{4,5}",
    r"\d{4}(?:[ .-]\d{4}){2}[ .-]\d{1,3}(?! \d)",
    r"(?<!\d )\d(?:[ -]?\d){14,15}(?! \d)",
)
_CARDS = [re.compile(rf"{START}(?=({shape}){END})", _FLAGS) for shape in _CARD_SHAPES]
_CARD_ISSUER_RANGES = re.compile(r"4\d{12}|3\d{13,14}|(?:1800|2131)\d{11}|(?:[3-68]\d|2[2-7])\d{14,17}")


def find_unambiguous(text: str) -> Iterator[Detection]:
    """IBANs and card numbers, which are recognized by prefix and length as well as by checksum."""
    yield from _ibans(text)
    for pattern in _CARDS:
        for match in pattern.finditer(text):
            number = re.sub(r"\D", "", match[1])
            if _CARD_ISSUER_RANGES.fullmatch(number) and _is_valid("luhn", number):
                yield Detection(*match.span(1), "card")


def find_national(text: str) -> Iterator[Detection]:
    digits = sum(map(str.isdigit, text))
    for kind, numbers in (("bank", _BANK_NUMBERS), ("national_id", _NATIONAL_IDS)):
        for shape, module in numbers:
            if shape.count("9") <= digits:
                yield from (Detection(*match.span(), kind) for match in _valid_matches(text, shape, module))
    for match in _LETTERED_ID.finditer(text):
        # Not a short commit hash, nor "in 10 20 30 a".
        if match[0].isupper() or not re.fullmatch(
            r"[a-f\d]+|(?:a[nst]|by|i[fnst]|o[fnr]|to|vs) .*", match[0]
        ):
            yield Detection(*match.span(), "national_id")


def _ibans(text: str) -> Iterator[Detection]:
    """Words after an IBAN look like more of it, so each place where it could end is tried."""
    for match in _IBAN.finditer(text):
        for group in re.finditer(r"\w+", match[1]):
            number = re.sub(r"\W", "", match[1][: group.end()])
            if len(number) >= 15 and _is_valid("iban", number, check_country=False):
                yield Detection(match.start(), match.start() + group.end(), "bank")


def _valid_matches(text: str, shape: str, module: str | None) -> Iterator[re.Match[str]]:
    for match in _pattern(shape).finditer(text):
        number = match[0] if module == "fi.hetu" else re.sub(r"\W", "", match[0])
        if module is None or _is_valid(module, number):
            yield match


@cache
def _pattern(shape: str) -> re.Pattern[str]:
    return re.compile(START + "".join(_SYMBOLS[symbol] for symbol in shape) + END, _FLAGS)


def _is_valid(module: str, number: str, **options: bool) -> bool:
    return bool(import_module(f"stdnum.{module}").is_valid(number, **options))
