"""Made-up private details, written as people write them. Nothing here comes from the screening rules."""

import random
import string
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from importlib import import_module

import phonenumbers
from phonenumbers import PhoneNumberFormat, PhoneNumberType
from stdnum import iban, luhn

# In a shape, # is a digit, @ a capital, * a letter or digit, and % a hexadecimal digit.
ALPHABETS = {
    "#": string.digits,
    "@": string.ascii_uppercase,
    "*": string.ascii_letters + string.digits,
    "%": "0123456789abcdef",
}
SENTENCES = [
    "{} refund rules",
    "what to do about {}",
    "complaint from {}, next steps",
    "is {} known for fraud?",
    "late delivery ({}) compensation 2024",
    "Widerruf {} Frist",
]
PHONE_REGIONS = "US GB DE FR IT ES NL CH AT SE PL PT BR MX IN CN JP AU ZA KR TR IE BE CA"
NATIONAL_IDS = [
    ("us.ssn", "###-##-####", "SSN"),
    ("ca.sin", "### ### ###", "SIN"),
    ("gb.nhs", "### ### ####", "NHS number"),
    ("de.idnr", "## ### ### ###", "Steuer-ID"),
    ("fr.nir", "1 ## 0# ## ### ### ##", "numéro de sécurité sociale"),
    ("it.codicefiscale", "@@@@@@##A1#@###@", "codice fiscale"),
    ("es.dni", "########-@", "DNI"),
    ("nl.bsn", "####.##.###", "BSN"),
    ("pl.pesel", "##0#1######", "PESEL"),
    ("se.personnummer", "##0#1#-####", "personnummer"),
    ("ch.ssn", "756.####.####.##", "AHV-Nr."),
    ("br.cpf", "###.###.###-##", "CPF"),
    ("in_.aadhaar", "#### #### ####", "Aadhaar"),
    ("cn.ric", "11010519##0#1#####", "resident ID"),
    ("za.idnr", "##0#1#####08#", "ID number"),
]
BANK_ACCOUNTS = {
    **{"DE": "#" * 18, "GB": "@@@@" + "#" * 14, "FR": "#" * 23, "IT": "@" + "#" * 22, "ES": "#" * 20},
    **{"NL": "@@@@" + "#" * 10, "CH": "#" * 17, "AT": "#" * 16, "PL": "#" * 24, "NO": "#" * 11},
}
KEYS = [
    *("sk-" + "*" * 48, "sk-ant-api03-" + "*" * 90, "ghp_" + "*" * 36, "AKIA" + "@" * 16, "AIza" + "*" * 35),
    *("xoxb-###########-###########-" + "*" * 24, "sk_live_" + "*" * 24, "hf_" + "*" * 34, "*" * 40),
    *(f"eyJ{'*' * 30}.eyJ{'*' * 40}.{'*' * 43}", "api_key=" + "%" * 32, "Bearer " + "*" * 32),
]
BIRTH_LABELS = [
    "DOB",
    "date of birth:",
    "born on",
    "Geburtsdatum",
    "née le",
    "nato il",
    "fecha de nacimiento:",
    "data de nascimento",
    "geboortedatum",
    "data urodzenia",
    "生年月日",
]
DATE_FORMATS = ["%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%Y-%m-%d", "%d %B %Y", "%b %d, %Y"]
REFERENCE_LABELS = [
    *("order #", "invoice no.", "account number", "customer ID:", "patient number is", "policy", "matter no"),
    *("Bestellnummer", "Rechnungs-Nr.", "Kundennummer:", "Aktenzeichen", "numéro de commande", "facture n°"),
    *("numero d'ordine", "polizza n.", "codice cliente", "número de póliza", "factura nº", "expediente"),
    *("número da fatura", "klantnummer", "numer zamówienia", "kundnummer", "注文番号", "订单号"),
]
REFERENCES = [
    "######",
    "##########",
    "@@-#####",
    "2024/#####",
    "###-#######-#######",
    "@@@######",
    "#### ####",
]

Detail = tuple[str, str]
"""A label, which may be empty, and the private text after it."""


def fill(rng: random.Random, shape: str) -> str:
    return "".join(rng.choice(ALPHABETS.get(symbol, symbol)) for symbol in shape)


def email(rng: random.Random) -> Detail:
    name = rng.choice(["anna.rossi", "j_smith##", "o'brien", "jürgen+shop", "li-wei"])
    ending = rng.choice(["com", "co.uk", "de", "fr", "it", "es", "com.br", "jp", "in", "com.au"])
    return "", f"{fill(rng, name)}@mail.example.{ending}"


def phone(rng: random.Random) -> Detail:
    line = rng.choice([PhoneNumberType.MOBILE, PhoneNumberType.FIXED_LINE])
    number = phonenumbers.example_number_for_type(rng.choice(PHONE_REGIONS.split()), line)
    assert number and number.national_number
    number.national_number += rng.randrange(10_000) - number.national_number % 10_000
    style = rng.choice([PhoneNumberFormat.NATIONAL, PhoneNumberFormat.INTERNATIONAL])
    written = phonenumbers.format_number(number, style)
    if rng.random() < 0.25:
        written = "".join(symbol for symbol in written if symbol in "+0123456789")
    return rng.choice(["", "", "", "phone", "Tel.", "teléfono:"]), written


def card(rng: random.Random) -> Detail:
    shape = rng.choice(["4### #### #### ###", "51## #### #### ###", "37## ###### ####", "6011 #### #### ###"])
    start = fill(rng, shape)
    number = start + luhn.calc_check_digit(start.replace(" ", ""))
    return rng.choice(["", "", "card"]), number.replace(" ", rng.choice([" ", "-", ""]))


def bank(rng: random.Random) -> Detail:
    if rng.random() < 0.2:
        label, shape = rng.choice([("sort code", "##-##-## ########"), ("routing number", "#########")])
        return label, fill(rng, shape)
    country, shape = rng.choice(list(BANK_ACCOUNTS.items()))
    account = fill(rng, shape)
    number = country + iban.calc_check_digits(f"{country}00{account}") + account
    return rng.choice(["", "", "IBAN"]), rng.choice(
        [number, iban.format(number), iban.format(number).lower()]
    )


def national_id(rng: random.Random) -> Detail:
    module, shape, label = rng.choice(NATIONAL_IDS)
    while not import_module(f"stdnum.{module}").is_valid(number := fill(rng, shape)):
        continue
    return rng.choice(["", label]), rng.choice([number, "".join(filter(str.isalnum, number))])


def secret(rng: random.Random) -> Detail:
    return "", fill(rng, rng.choice(KEYS))


def birth_date(rng: random.Random) -> Detail:
    day = date(1930, 1, 1) + timedelta(days=rng.randrange(33_000))
    return rng.choice(BIRTH_LABELS), day.strftime(rng.choice(DATE_FORMATS))


def reference(rng: random.Random) -> Detail:
    return rng.choice(REFERENCE_LABELS), fill(rng, rng.choice(REFERENCES))


MAKERS: list[Callable[[random.Random], Detail]] = [
    *(email, phone, card, bank, national_id, secret, birth_date, reference)
]


def queries(maker: Callable[[random.Random], Detail], count: int, seed: int = 0) -> Iterator[tuple[str, str]]:
    """Pairs of a query and the private text in it."""
    rng = random.Random(seed)
    for _ in range(count):
        label, private = maker(rng)
        yield rng.choice(SENTENCES).format(f"{label} {private}".strip()), private


def is_bare(query: str, private: str) -> bool:
    """Whether the detail is only digits, with no label, separator or plus sign."""
    return private.isdigit() and any(query == sentence.format(private) for sentence in SENTENCES)


def is_gone(private: str, text: str) -> bool:
    """Whether none of its digits or last characters is left, apart from the sentence's own year."""
    text = text.replace("compensation 2024", "")
    return not any(map(str.isdigit, text)) and private[-6:] not in text
