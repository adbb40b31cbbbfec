"""Claims with one fact made wrong, or only restyled. Written without sight of the claim check's rules."""

import json
import lzma
import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from random import Random

PER_KIND = 300
PER_ID = 10  # of one kind, so that no long document dominates
MONTH = "January|February|March|April|May|June|July|August|September|October|November|December"
MONTHS = MONTH.split("|")
WORDS = ["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]
SCALES = {"million": 10**6, "billion": 10**9}
WRONG_UNITS = {
    "years": "months", "months": "years", "weeks": "days", "days": "weeks", "hours": "minutes",
    "minutes": "hours", "seconds": "minutes", "h": "min", "min": "h", "miles": "km", "km": "miles",
    "kilometers": "miles", "kilometres": "miles", "meters": "feet", "feet": "meters", "inches": "cm",
    "cm": "mm", "mm": "cm", "nm": "mm", "mg": "g", "kg": "lb", "grams": "mg", "μg": "mg", "ng": "mg",
    "ml": "liters", "mL": "L", "μl": "ml", "°C": "°F", "°F": "°C", "acres": "hectares", "tons": "kg",
    "square feet": "square meters", "basis points": "percent", "gallons": "liters", "MW": "GW",
}  # fmt: skip
SAME_UNITS = {
    "kilometers": "km", "kilometres": "km", "km": "kilometres", "meters": "metres", "feet": "ft",
    "cm": "centimetres", "mm": "millimetres", "mg": "milligrams", "kg": "kilograms", "ml": "millilitres",
    "h": "hours", "min": "minutes", "minutes": "min", "°C": "degrees Celsius", "square feet": "sq ft",
}  # fmt: skip

# A figure that stands alone, not a part of a name (COVID-19, 10-K), a range or a fraction.
FIGURE = r"(?<![\w.,/:–-])(?P<n>(?:[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d*|0)(?:\.\d+)?)(?![.,/:–-]?\d)"
AMOUNT = FIGURE + r"(?: (?P<scale>million|billion|trillion))?(?![\w-])"
SPELLED = rf"(?<![\w-])(?:{'|'.join(WORDS)})(?= [a-z]{{3,}}s\b)"
MEASURE = rf"(?:{FIGURE} ?|\b(?:{'|'.join(WORDS)}) )(?P<unit>{'|'.join(WRONG_UNITS)})(?![\w-])"
MONEY = r"(?<!\w)(?<!U\.S\. )(?<!US )\$" + AMOUNT + r"(?! (?:USD|US|U\.S|dollars))"
DAY = rf"\b(?P<month>{MONTH}) (?P<day>\d\d?), (?P<year>\d{{4}})\b"
# Only a number that counts something is changed, never a label such as "Note 12".
COUNTED = rf"%| percent| [a-z]{{3,}}s\b| ?(?:{'|'.join(WRONG_UNITS)})\b"
# Next to a bound, a different figure may still be true.
BOUND = r"(?i)(than|over|under|least|most|up to|within|above|below|exceed\w*|excess of|[<>≤≥]) ?\$?$"
BOUND_AFTER = r"%?( \w+)? (or|and) (less|fewer|more|higher|lower|greater|longer|older|later|earlier)\b"

Edit = tuple[re.Match[str], str]  # a fact in the claim, and what replaces it


@dataclass(frozen=True, slots=True)
class Case:
    id: str  # of the row or document that it was made from
    kind: str  # "number", "unit", "currency", "date", or "same"
    claim: str
    passage: str


def value(match: re.Match[str]) -> Decimal:
    return Decimal(match["n"].replace(",", ""))


def swap(match: re.Match[str], group: str, new: str) -> Edit:
    start, end = match.span(group)
    return match, match.string[match.start() : start] + new + match.string[end : match.end()]


def numbers(claim: str, rng: Random) -> Iterator[Edit]:
    for m in re.finditer(AMOUNT, claim):
        old, before = m["n"], claim[: m.start()]
        counts = m["scale"] or before.endswith("$") or re.match(COUNTED, claim[m.end() :])
        label_or_year = re.search(r"\b[A-Z]\w+ $", before) or re.fullmatch(r"(19|20)\d\d", old)
        if not counts or label_or_year or value(m) in (0, 1):
            continue
        # The leading digits change: a slip in the last of many could pass for rounding.
        options = [
            rng.choice([d for d in "123456789" if abs(int(d) - int(old[0])) == 1]) + old[1:],
            re.sub(r"^(\d)([.,]?)([1-9])", r"\3\2\1", old),
            f"{(value(m) * 10).normalize():,f}",
            f"{Decimal(f'{value(m) * 13 / 10:.2g}'):,f}" if value(m) >= 100 else old,
        ]
        yield from (swap(m, "n", new) for new in options)
        if m["scale"]:
            yield swap(m, "scale", "million" if m["scale"] == "billion" else "billion")
    for m in re.finditer(SPELLED, claim):
        yield m, rng.choice(WORDS)


def units(claim: str, rng: Random) -> Iterator[Edit]:
    for m in re.finditer(MEASURE, claim):
        yield swap(m, "unit", WRONG_UNITS[m["unit"]])


def currencies(claim: str, rng: Random) -> Iterator[Edit]:
    for m in re.finditer(MONEY, claim):
        yield m, rng.choice(["€{}", "£{}", "¥{}", "{} euros", "EUR {}"]).format(m[0][1:])


def dates(claim: str, rng: Random) -> Iterator[Edit]:
    step = rng.choice([-3, -2, -1, 1, 2, 3])
    for m in re.finditer(DAY, claim):
        yield swap(m, "day", str(rng.randint(1, 28)))
        yield swap(m, "year", str(int(m["year"]) + step))
        # Long months only, so that the day still exists.
        yield swap(m, "month", rng.choice(["January", "March", "May", "July", "August", "October"]))
    for m in re.finditer(rf"\b(?P<month>{MONTH}) \d{{4}}\b", claim):
        yield swap(m, "month", rng.choice(MONTHS))
    for m in re.finditer(r"(?:(?<=\b[Ii]n )|(?<=\bfiscal )|(?<=\b[Dd]uring ))(19|20)\d\d(?![\w/–-])", claim):
        yield m, str(int(m[0]) + step)


def restylings(claim: str, rng: Random) -> Iterator[Edit]:
    for m in re.finditer(FIGURE + "%", claim):
        yield m, m["n"] + rng.choice([" percent", " per cent"])
    for m in re.finditer(MONEY, claim):
        yield m, rng.choice(["US${}", "USD {}", "{} dollars"]).format(m[0][1:])
    for m in re.finditer(DAY, claim):
        iso = f"{m['year']}-{MONTHS.index(m['month']) + 1:02}-{int(m['day']):02}"
        yield m, rng.choice([iso, f"{m['day']} {m['month']} {m['year']}"])
    for m in re.finditer(SPELLED, claim):
        yield m, str(WORDS.index(m[0]) + 2)
    for m in re.finditer(MEASURE, claim):
        if m["n"] and m["n"] != "1" and m["unit"] in SAME_UNITS:
            yield m, f"{m['n']} {SAME_UNITS[m['unit']]}"
    for m in re.finditer(AMOUNT, claim):
        if m["scale"] in SCALES:
            yield m, f"{value(m) * SCALES[m['scale']]:,.0f}"
        elif value(m) >= 10**6 and m["n"].endswith(",000"):
            yield m, f"{(value(m) / 10**6).normalize():,f} million"
    for m in re.finditer(r"(?:(?<=\bof )|(?<=\bwas )|(?<=\bwere ))(?P<sign>\$)" + AMOUNT, claim):
        if (rounded := Decimal(f"{value(m):.2g}")) != value(m):
            yield m, "about " + swap(m, "n", f"{rounded:,f}")[1]


def states(passage: str, fact: str) -> bool:
    """Whether the passage has the fact whole, with its numbers spelled or in digits."""

    def plain(text: str) -> str:
        return re.sub(rf"\b({'|'.join(WORDS)})\b", lambda m: str(WORDS.index(m[0]) + 2), text.lower())

    pattern = re.escape(plain(fact)).replace(r"\ ", "[ -]?")
    return re.search(rf"(?<![\d.,]){pattern}(?![^\W_]|[.,]\d)", plain(passage)) is not None


def sentences(text: str, rng: Random) -> list[tuple[str, str]]:
    """Some of a document's prose sentences that may hold a figure, each with the text around it."""
    text = " ".join(text.split())
    found, start = [], 0
    for stop in re.finditer(r"(?<=[a-z\d)%]{2}\.) (?=[A-Z][a-z])", text):
        claim = text[start : stop.start()]
        words = claim.split()
        # Mostly lower-case words: flattened tables and headings are not claims.
        prose = 8 <= len(words) <= 50 and sum(w.islower() for w in words) > 0.6 * len(words)
        if prose and claim.isprintable() and "•" not in claim and re.search(rf"\d|{SPELLED}", claim):
            around = text[max(0, start - 450) : stop.start() + 450]
            found.append((claim, around))
        start = stop.end()
    return rng.sample(found, min(len(found), 200))


def material(data: Path, rng: Random) -> Iterator[tuple[str, str, str]]:
    with (data / "citations/dev.jsonl").open(encoding="utf-8") as lines:
        yield from ((r["id"], r["claim"], r["passage"]) for r in map(json.loads, lines) if r["supported"])
    documents: list[tuple[str, str, str]] = []
    for name in ("papers", "filings"):
        with lzma.open(data / f"long-documents/{name}.jsonl.xz", "rt", encoding="utf-8") as lines:
            for row in map(json.loads, lines):
                text = row.get("text") or " ".join(row["pages"])
                documents += [(row.get("id") or row["document"], *pair) for pair in sentences(text, rng)]
    # The cited claims come first because they are few, and the only ones in other words than their source.
    rng.shuffle(documents)
    yield from documents


def cases(data: Path) -> list[Case]:
    rng = Random(0)
    makers = {"number": numbers, "unit": units, "currency": currencies, "date": dates, "same": restylings}
    made: dict[str, list[Case]] = {kind: [] for kind in makers}
    seen: set[str] = set()  # filings repeat their sentences from year to year
    for id_, claim, passage in material(data, Random(0)):
        if claim in seen:
            continue
        seen.add(claim)
        for kind, make in makers.items():
            if len(made[kind]) >= PER_KIND or sum(case.id == id_ for case in made[kind]) >= PER_ID:
                continue
            edits = list(make(claim, rng))
            rng.shuffle(edits)
            for m, new in edits:
                before, after = claim[: m.start()], claim[m.end() :]
                bounded = re.search(BOUND, before) or re.match(BOUND_AFTER, after)
                doubtful = kind != "same" and (bounded or states(passage, new))
                if new != m[0] and states(passage, m[0]) and not doubtful:
                    made[kind].append(Case(id_, kind, before + new + after, passage))
                    break
    return [case for group in made.values() for case in group]
