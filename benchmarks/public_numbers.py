"""Made-up public numbers in queries: company registers, books, products and the ids of public records."""

import random
from collections.abc import Callable, Iterator
from importlib import import_module

from benchmarks.private_details import fill

# A label, a shape, and the python-stdnum module that checks it.
REGISTERS = [
    ("SIREN", "### ### ###", "fr.siren"),
    ("SIRET n°", "### ### ### 000##", "fr.siret"),
    ("RCS Paris B", "### ### ###", "fr.siren"),
    ("DUNS", "##-###-####", None),
    ("D-U-N-S number:", "#########", None),
    ("VAT number GB", "### #### ##", "gb.vat"),
    ("USt-IdNr. DE", "#########", "de.vat"),
    ("Partita IVA", "#######0###", "it.iva"),
    ("company number", "0#######", None),
    ("ondernemingsnummer", "0###.###.###", "be.vat"),
    ("KvK", "########", None),
    ("org.nr", "556###-####", "se.orgnr"),
    ("organisasjonsnummer", "9## ### ###", "no.orgnr"),
    ("CVR", "## ## ## ##", "dk.cvr"),
    ("NIP", "###-###-##-##", "pl.nip"),
    ("KRS", "0000######", None),
    ("REGON", "#########", "pl.regon"),
    ("NIPC", "5## ### ###", "pt.nif"),
    ("CNPJ", "##.###.###/0001-##", "br.cnpj"),
    ("ABN", "## ### ### ###", "au.abn"),
    ("ACN", "### ### ###", "au.acn"),
    ("CIK", "000#######", None),
    ("NPI", "1#########", None),
    ("ASIN", "0#########", "isbn"),
    ("UPC", "0###########", "ean"),
]
SENTENCES = ["{}", "{} annual accounts", "who is behind {}?", "Acme ({}) reviews 2024"]
TITLES = ["Head First Design Patterns {}", "{} second edition errata", "Der Prozess, Kafka, {}"]
RECORDS = ["listing {}", "app store {} reviews", "what is {}", "dataset {} licence", "Acme {} filings"]


def _valid(rng: random.Random, shape: str, module: str | None) -> str:
    while True:
        number = fill(rng, shape)
        if module is None or import_module(f"stdnum.{module}").is_valid(number):
            return number


def _digits(number: str) -> str:
    return "".join(filter(str.isdigit, number))


def register_number(rng: random.Random) -> str:
    label, shape, module = rng.choice(REGISTERS)
    number = _valid(rng, shape, module)
    written = rng.choice([number, _digits(number)])
    return rng.choice(SENTENCES).format(f"{label} {written}")


def title_with_isbn(rng: random.Random) -> str:
    group = rng.choice(["0", "0", "0", "1", "1", "2", "3", "4", "84", "88"])
    return rng.choice(TITLES).format(_valid(rng, group.ljust(10, "#"), "isbn"))


def unlabelled_id(rng: random.Random) -> str:
    if rng.random() < 0.25:
        _, shape, module = rng.choice(REGISTERS)
        return rng.choice(RECORDS).format(_digits(_valid(rng, shape, module)))
    length = rng.randint(9, 13)
    return rng.choice(RECORDS).format(rng.randrange(10 ** (length - 1), 10**length))


MAKERS: list[Callable[[random.Random], str]] = [register_number, title_with_isbn, unlabelled_id]


def queries(maker: Callable[[random.Random], str], count: int, seed: int = 0) -> Iterator[str]:
    rng = random.Random(seed)
    return (maker(rng) for _ in range(count))
