"""Numbers that look private and are not: dates, versions, error codes, tickets, ISBNs and amounts."""

import re

from stdnum import isbn

YEAR = r"(?:1[5-9]|20)\d\d"
_DAY = r"(?:[012]?\d|3[01])"
_OCTET = r"(?:25[0-5]|2[0-4]\d|1?\d?\d)"

# These have a form that no private number shares.
PUBLIC_FORM = re.compile(
    rf"(?<![\w+])(?<!\d[./-])(?:{YEAR}([./-]){_DAY}\1{_DAY}|{_DAY}([./-]){_DAY}\2{YEAR}"
    rf"|(?<![\d)] ){YEAR}(?:(?: ?[/-] ?| ){YEAR})++(?! \d{{4}})"
    rf"|(?<![\d)] )(?:{_DAY} {_DAY} {YEAR}|{YEAR} {_DAY} {_DAY})(?! \d)"
    rf"|\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?|0x[0-9a-f]+|(?:cve|cwe|ghsa)-[\w-]+|10\.\d{{4,5}}/\S+"
    rf"|[0-9a-f]{{8}}(?:-[0-9a-f]{{4}}){{3}}-[0-9a-f]{{12}}|{_OCTET}(?:\.{_OCTET}){{3}}"
    rf"|v\d+(?:\.\d+)++|\d{{1,3}}\.\d(?:\.\d+)++)(?!\w|[./-]\d)",
    re.I | re.A,
)
_NUMBER = r"\d++(?:[.,]\d++){0,6}+(?:-\d++)?+(?!-\d)"
_PUBLICLY_LABELLED = re.compile(
    r"\b(?:errors?|errno|err|(?<!tax )(?<!fiscal )(?<!personal )(?<!sort )code|status|hresult|exception"
    r"|fehler(?:code)?|erreur|errore|bugs?|tickets?|issues?|pr|pull request|jira|kb|rfc|build|version|release"
    r"|revision|commit|changeset|timestamp|epoch|unix time|patent|arxiv"
    r"|iso|iec|part|model|entry|seed|offset|size|(?<!amazon )prime|factors of|root of|population(?: of)?"
    r"|executive order)"
    rf"(?: (?:number|no\.?|id))?[ :=#'\"(-]{{1,3}}{_NUMBER}(?! \d\d)",
    re.I | re.A,
)
_AMOUNT = re.compile(
    rf"(?:[$€£¥] ?|(?<![\w)])(?<!\d )-(?=[12])){_NUMBER}(?: \d{{3}}\b){{0,4}}"
    r"|\b[1-9]\d{0,2}(?:[ .]\d{3}){0,3}(?:[ .]000){2}\b"
    r"|(?<![\d+])(?<![\d)][ .,-])(?!0\d)(?:\d{1,3}(?:[ .,]\d{3}){1,5}|\d++(?:\.\d++)?) ?"
    r"(?:[€%]|(?:[kmgt]i?b|bytes?|bits?|[kmg]?hz|km|kg|m/s|ms|meters|metres|miles|seconds|years|people|rows"
    r"|dollars|euros?|usd|eur|gbp|chf|in (?:words|binary|hex))\b)",
    re.I | re.A,
)
_ISBN = re.compile(
    r"(?<![\w+-])(?:97[89](?:[ -]?\d){10}|\d[ -]\d{2,7}[ -]\d{1,6}[ -][\dx](?! \d)|\d{9}x)(?![\w-])",
    re.I | re.A,
)
_BARE_NUMBER = re.compile(r"(?<![\w+])(?<![\d)][ ./-])[1-9]\d{8,19}(?!\w|[ ./-]\d)", re.A)
# An NHS number has the same checksum, so only books in the languages of the labels are known by it.
_ISBN_10 = re.compile(r"(?<![\w+])(?<![\d)][ ./-])(?:[0-3]\d|8[48])\d{8}(?!\w|[ ./-]\d)", re.A)
# A run of digits can pass a checksum or look North American by chance. The words next to it
# can show that it is a quantity, a timestamp or the id of a public record.
# "/" and "x" do not count as arithmetic: they also separate phone numbers and extensions.
_OPERATOR = r"(?:[*×÷^]|\+ |plus|minus|times|mod(?:ulo)?|(?:divided|multiplied|divisible) by)"
_PUBLIC_BEFORE = re.compile(
    rf"(?:\d ?{_OPERATOR}|\b(?:sqrt|ln|gcd|lcm|mod(?:ulo|ulus)?|factori[sz]e|allocate|gdp"
    r"|(?:factori[sz]ation|divisors|multiples?|square|cube|percent|gdp) of|speed of \w+"
    r"|how (?:to|do you) (?:say|spell|pronounce)|distance to(?: the)? \w+|tweet|osm \w+|nsn"
    r"|(?:steam|tweet|question|answer|post|video|article|gene|taxon) ?id))[ :=(]{0,3}$",
    re.I,
)
_PUBLIC_AFTER = re.compile(
    rf" ?{_OPERATOR} ?\d| (?:(?:is )?(?:an? )?(?:prime(?: number|\W*$)|perfect square|palindrome)"
    r"|squared|cubed|factorial|(?:prime )?factors|digits of|unix|epoch|timestamp|barcode"
    r"|(?:in|to|as) (?:an? )?(?:roman|scientific|standard form|octal|base \d+|binary|hex\w*|words"
    r"|date(?:time)?|utc|[kmgt]i?b|millions?|billions?|crores?))\b",
    re.I,
)
_DIGIT_SEQUENCES = "1234567890 9876543210"


def mask_lookalikes(text: str) -> str:
    """Overwrites each lookalike number with "~", so that offsets into the text stay valid."""
    for pattern in (_ISBN, PUBLIC_FORM, _PUBLICLY_LABELLED, _AMOUNT):
        text = pattern.sub(_mask, text)
    text = _ISBN_10.sub(lambda match: _mask(match) if isbn.is_valid(match[0]) else match[0], text)
    return _BARE_NUMBER.sub(lambda match: _mask(match) if _is_public(match) else match[0], text)


def _is_public(bare: re.Match[str]) -> bool:
    return bool(
        bare[0] in _DIGIT_SEQUENCES
        or _is_well_known(int(bare[0]))
        or _PUBLIC_BEFORE.search(bare.string, max(bare.start() - 40, 0), bare.start())
        or _PUBLIC_AFTER.match(bare.string, bare.end())
    )


def _mask(match: re.Match[str]) -> str:
    return "~" * len(match[0])


def _is_well_known(number: int) -> bool:
    """A round number, an integer's limit, or a Windows HRESULT or NTSTATUS written in decimal."""
    is_limit = any((number + step).bit_count() == 1 for step in (0, 1))
    return number % 100_000 == 0 or is_limit or number >> 16 in (0x8000, 0x8002, 0x8004, 0x8007, 0xC000)
